//! Finds etcd and the Kubernetes programs, and installs them if the machine has none.

use std::env;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use super::{Run, in_repository};

/// The path of `etcd`, `kubectl`, `kube-apiserver`, `kube-controller-manager` or `kube-scheduler`.
pub fn tool(name: &str) -> PathBuf {
    // A kubectl from elsewhere may be of any version, or a wrapper that picks a context of its own.
    let companion = if name == "etcd" { name } else { "kube-apiserver" };
    let assets = env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let mut folders = assets.into_iter().chain(search_path());
    let found =
        folders.find(|folder| folder.join(name).is_file() && folder.join(companion).is_file());
    std::path::absolute(found.unwrap_or_else(|| INSTALLED.clone()).join(name)).unwrap()
}

/// The folders of the developer's `PATH`.
pub fn search_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect()
}

static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = in_repository(".tools");
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let mut install = Command::new(in_repository("scripts/install-test-servers"));
    install.arg(&folder);
    Run::of(install).success();
    folder.join("bin")
});
