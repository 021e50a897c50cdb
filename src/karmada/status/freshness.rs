//! Whether the copy in a cluster is the current one. A binding proves that for the common
//! workloads; for other kinds, and wherever overrides apply, it takes the Work.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use super::copy::MemberCopy;
use super::rollout::{REPORT_GENERATIONS, Reflected};
use super::{Doubt, Lag, StatusEvaluator};
use crate::api::karmada::{Cluster, Strategy, Work, marks};
use crate::api::{Meta, Object, ObjectKey, Unseen, kinds};
use crate::karmada::Template;
use crate::karmada::interpreters::{NoAnswer, Operation};
use crate::karmada::overrides::Overrides;
use crate::karmada::render::{Rendered, prune, render, retains_replicas};

/// What a template's copies should be.
pub(super) struct DesiredState<'a> {
    template: &'a Template,
    is_overridden: bool,
    /// Why override policies that cannot be seen may apply too.
    pub unseen_overrides: Option<Doubt>,
    whole: OnceCell<Result<Value, Doubt>>,
    /// Most clusters get the same Work, which is then decoded and compared once.
    last_work: RefCell<Option<Rc<SeenWork<'a>>>>,
}

struct SeenWork<'a> {
    json: &'a str,
    work: Work,
    /// What its manifest was found to be.
    matched: OnceCell<Rendered>,
}

impl<'a> DesiredState<'a> {
    fn decode_work(&self, object: &'a Object) -> Result<Rc<SeenWork<'a>>, Doubt> {
        let (json, mut last) = (object.json(), self.last_work.borrow_mut());
        if let Some(same) = last.as_ref().filter(|last| last.json == json) {
            return Ok(Rc::clone(same));
        }
        let work = object.decode().map_err(|error| Unseen::Unreadable(error.key))?;
        Ok(Rc::clone(last.insert(Rc::new(SeenWork { json, work, matched: OnceCell::new() }))))
    }

    /// An edit of an override policy changes no generation, so it leaves no trace in a report.
    pub fn needs_work(&self, copy: &MemberCopy) -> bool {
        let reported = copy.status.as_ref().and_then(|status| status.resource_template_generation);
        self.is_overridden || reported.is_none()
    }

    fn whole(&self) -> Result<&Value, Doubt> {
        let read = || {
            self.template.object.to_value().map_err(|error| Unseen::Unreadable(error.key).into())
        };
        self.whole.get_or_init(read).as_ref().map_err(Doubt::clone)
    }

    /// What the member's own report shows to be behind.
    pub fn lag_in_report(&self, copy: &MemberCopy) -> Option<Lag> {
        let Some(status) = &copy.status else {
            return REPORT_GENERATIONS.contains(copy.kind).then_some(Lag::NotReported);
        };
        let has = status.resource_template_generation?;
        self.generation_lag(has).or((!status.is_observed(copy.kind)).then_some(Lag::NotObserved))
    }

    fn generation_lag(&self, has: i64) -> Option<Lag> {
        let wanted = self.template.meta.generation;
        (wanted > 0 && has != wanted).then_some(Lag::OldGeneration { has, wanted })
    }

    /// A new placement changes a cluster's replicas and no generation of the template.
    fn replica_lag(&self, copy: &MemberCopy, work: Option<&Work>) -> Option<Lag> {
        let label = match work.and_then(Work::manifest) {
            Some(sent) => sent["metadata"]["labels"][marks::RETAIN_REPLICAS].as_str(),
            None => self.template.meta.labels.get(marks::RETAIN_REPLICAS),
        };
        if retains_replicas(copy.kind, label) {
            return None;
        }
        let in_work = |field| i32::try_from(work?.manifest()?["spec"][field].as_i64()?).ok();
        let assigned = copy.binding.spec.replicas_in(copy.cluster)?;
        if *copy.kind == kinds::JOB {
            let has = in_work("parallelism").filter(|_| assigned > 0 && !self.is_overridden)?;
            return (has != assigned).then_some(Lag::Replicas { has, wanted: assigned });
        }
        let &Reflected { replicas: has, updated_replicas: updated, .. } = copy.counted()?;
        let wanted = if self.is_overridden { in_work("replicas")? } else { assigned };
        // A rolling update adds replicas for a while, so the updated ones count as well.
        if has == wanted || (wanted > 0 && updated == wanted) {
            None
        } else if *copy.kind == kinds::DEPLOYMENT && updated < has.min(wanted) {
            Some(Lag::Updating { updated, wanted })
        } else {
            Some(Lag::Replicas { has, wanted })
        }
    }

    /// Labels and annotations raise no generation, though an Ingress is configured through them.
    fn metadata_lag(&self, work: &Work) -> Result<Option<Lag>, Doubt> {
        let Template { key, meta, .. } = self.template;
        let metadata = json!({"labels": meta.labels, "annotations": meta.annotations});
        let mut template = json!({"kind": key.kind.to_string(), "metadata": metadata});
        prune(&mut template);
        if work.manifest().is_some_and(|manifest| users_marks(manifest) == users_marks(&template)) {
            return Ok(None);
        }
        self.unseen_overrides.clone().map_or(Ok(Some(Lag::WorkOutdated)), Err)
    }
}

/// An object's labels and annotations, without the bookkeeping of tools.
fn users_marks(object: &Value) -> [BTreeMap<&str, &Value>; 2] {
    let is_users = |key: &str| {
        !key.contains("karmada.io/") && ![marks::LAST_APPLIED, marks::REDACTED].contains(&key)
    };
    ["labels", "annotations"].map(|field| {
        let all = object["metadata"][field].as_object().into_iter().flatten();
        all.map(|(key, value)| (key.as_str(), value)).filter(|(key, _)| is_users(key)).collect()
    })
}

impl MemberCopy<'_> {
    /// The member's report, if it counts the replicas that the scheduler assigns.
    fn counted(&self) -> Option<&Reflected> {
        let (status, spec) = (self.status.as_ref()?, &self.binding.spec);
        let counts = if Template::is_built_in(self.kind) {
            // Before 1.16, nothing counts a ReplicaSet's replicas.
            let is_counted = *self.kind != kinds::REPLICA_SET || spec.replicas > 0;
            REPORT_GENERATIONS.contains(self.kind) && *self.kind != kinds::DAEMON_SET && is_counted
        } else {
            // A custom kind may have no such field, and only a division needs it.
            self.is_revised
                && status.replicas > 0
                && spec.replicas > 0
                && spec.strategy() != Strategy::Duplicated
        };
        counts.then_some(status)
    }
}

impl<'a> StatusEvaluator<'a> {
    pub(super) fn wanted(&self, template: &'a Template) -> DesiredState<'a> {
        let is_in_scope =
            |key: &ObjectKey| key.namespace.is_none() || key.namespace == template.key.namespace;
        let unreadable =
            self.overrides.unreadable.iter().map(|object| &object.key).find(|key| is_in_scope(key));
        let forbidden = Overrides::KINDS.iter().find_map(|kind| self.fleet.store.why_unseen(kind));
        DesiredState {
            template,
            is_overridden: self.overrides.selects(template),
            unseen_overrides: forbidden
                .or(unreadable.cloned().map(Unseen::Unreadable))
                .map(Doubt::Unseen),
            whole: OnceCell::new(),
            last_work: RefCell::default(),
        }
    }

    /// Whether a template's Works are compared with it field by field, which takes all of it.
    pub fn compares_content(&self, template: &Template) -> bool {
        // A new share changes no generation, and few custom kinds report their count.
        let is_revised = !Template::is_built_in(&template.key.kind)
            && self.fleet.interpreters.has(
                Operation::Revision,
                template.api_version(),
                &template.key.kind,
            )
            && self.fleet.demand(template).is_some();
        template.meta.generation == 0 || is_revised || self.overrides.selects(template)
    }

    /// What is behind although the report does not show it.
    pub(super) fn lag_beyond_report(
        &self,
        wanted: &DesiredState<'a>,
        copy: &MemberCopy,
    ) -> Result<Option<Lag>, Doubt> {
        if !wanted.needs_work(copy) {
            return Ok(wanted.replica_lag(copy, None));
        }
        let missing = || Doubt::missing(kinds::WORK, self.fleet.store.why_unseen(&kinds::WORK));
        let object = self.work_object(copy.binding, copy.cluster).ok_or_else(missing)?;
        let seen = wanted.decode_work(object)?;
        let work = &seen.work;
        let generation = work.template_generation();
        if let Some(lag) = generation.and_then(|has| wanted.generation_lag(has)) {
            return Ok(Some(lag));
        }
        let difference = if generation.is_none() || self.compares_content(wanted.template) {
            self.content_lag(wanted, copy, &seen)?
        } else {
            wanted.metadata_lag(work)?
        };
        Ok(match difference.or_else(|| wanted.replica_lag(copy, Some(work))) {
            None if copy.paused => Some(Lag::Paused),
            None if work.is_held() || work.is_refused() => Some(Lag::NotApplied),
            lag => lag,
        })
    }

    fn content_lag(
        &self,
        wanted: &DesiredState,
        copy: &MemberCopy,
        SeenWork { work, matched, .. }: &SeenWork,
    ) -> Result<Option<Lag>, Doubt> {
        let Some(manifest) = work.manifest() else { return Ok(Some(Lag::WorkOutdated)) };
        let is_blank = |meta: &Meta| meta.annotations.contains(marks::REDACTED);
        if is_blank(&wanted.template.meta)
            || is_blank(&work.metadata)
            || manifest["metadata"]["annotations"][marks::REDACTED].is_string()
        {
            return Err(Doubt::Redacted);
        }
        let mut bare = Cluster::default();
        copy.cluster.clone_into(&mut bare.metadata.name);
        // Only overrides look at more of a cluster than its name.
        let cluster = match self.cluster(copy.cluster) {
            Err(doubt) if wanted.is_overridden => return Err(doubt),
            known => known.unwrap_or(&bare),
        };
        match render(
            wanted.whole()?,
            copy.binding,
            cluster,
            &self.overrides,
            &self.fleet.interpreters,
        ) {
            Ok(Rendered { unrevised: Some(NoAnswer::Fails(error)), .. }) => {
                Ok(Some(Lag::ScriptFails(error)))
            }
            Ok(rendered) if matched.get().is_some_and(|known| known.is_same(&rendered)) => Ok(None),
            Ok(rendered) if rendered.matches(manifest) => {
                matched.get_or_init(|| rendered);
                Ok(None)
            }
            Ok(rendered) if rendered.unrevised.is_some() => Err(Doubt::Interpreted),
            mismatch => match (&wanted.unseen_overrides, mismatch) {
                (Some(doubt), _) => Err(doubt.clone()),
                (None, Ok(_)) => Ok(Some(Lag::WorkOutdated)),
                (None, Err(failure)) => Ok(Some(Lag::OverrideFails(failure.to_string()))),
            },
        }
    }
}
