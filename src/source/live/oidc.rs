//! The old `oidc` auth provider, whose tokens live in the kubeconfig itself.
//!
//! kube would refresh them without saving the result. Where a refresh token is good for one use,
//! that would log kubectl out, so kubectl is asked to do it.

use std::process::{Command, Stdio};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use kube::config::AuthInfo;
use serde_json::Value;

use super::Overrides;

pub fn needs_refresh(user: &AuthInfo) -> bool {
    /// kubectl refreshes a token this many seconds before it expires.
    const MARGIN: i64 = 10;
    user.auth_provider.as_ref().filter(|provider| provider.name == "oidc").is_some_and(|provider| {
        let expiry = provider.config.get("id-token").and_then(|token| expiry_of(token));
        expiry.is_none_or(|expiry| expiry <= Timestamp::now().as_second() + MARGIN)
    })
}

/// Has kubectl make one request. If that fails, kube tries in memory, and reports the cause.
pub fn refresh_through_kubectl(flags: &Overrides) {
    let mut kubectl = Command::new("kubectl");
    if let Some(file) = &flags.kubeconfig {
        kubectl.arg("--kubeconfig").arg(file);
    }
    let entries = [
        ("context", &flags.context_name),
        ("cluster", &flags.cluster_name),
        ("user", &flags.user_name),
    ];
    let _ = kubectl
        .args(
            entries.iter().filter_map(|(flag, name)| Some(format!("--{flag}={}", name.as_ref()?))),
        )
        .args(["get", "--raw=/version", "--request-timeout=10s"])
        .stdin(Stdio::null())
        .output();
}

fn expiry_of(token: &str) -> Option<i64> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()
}
