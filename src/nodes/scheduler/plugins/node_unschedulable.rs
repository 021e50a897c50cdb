//! NodeUnschedulable: a cordoned node takes only pods that tolerate the cordon.

use std::sync::LazyLock;

use crate::api::{Effect, Taint};
use crate::nodes::objects::Pod;
use crate::nodes::scheduler::filter::{Prepared, from_fn};
use crate::nodes::scheduler::rejection::Rejection;
use crate::nodes::state::{CORDON_TAINT, NodeRef};

pub fn repels(pod: &Pod, node: NodeRef) -> bool {
    static CORDON: LazyLock<Taint> = LazyLock::new(|| Taint::new(CORDON_TAINT, Effect::NoSchedule));
    node.now.unschedulable && CORDON.repels(&pod.spec().tolerations)
}

pub fn filter(pod: &Pod) -> Prepared<'_> {
    from_fn(|node, _| repels(pod, node).then_some(Rejection::Cordoned))
}
