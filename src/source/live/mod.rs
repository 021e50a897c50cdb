//! A live API server.

use anyhow::{Result, bail};

use super::Need;
use crate::api::{Catalog, Store};

/// A connection to one API server.
pub struct Live {}

impl Live {
    pub fn load(&self, _needs: &[Need]) -> Result<Store> {
        bail!("not connected")
    }

    pub fn catalog(&self) -> Result<&Catalog> {
        bail!("not connected")
    }

    pub fn name(&self) -> String {
        String::new()
    }

    pub fn member(&self, _name: &str) -> Result<Live> {
        bail!("not connected")
    }

    /// The namespace of the kubeconfig's context.
    pub fn default_namespace(&self) -> &str {
        "default"
    }

    /// Fails, naming the other contexts, unless this is a Karmada API server.
    pub fn require_karmada(&self) -> Result<()> {
        bail!("not connected")
    }
}
