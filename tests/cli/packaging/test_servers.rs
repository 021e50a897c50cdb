//! `scripts/install-test-servers` on a machine without conda, against a loopback mirror of the releases.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::symlink;

use super::sha256;
use crate::support::*;

const PROGRAMS: [&str; 5] =
    ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"];
const UTILITIES: &str = "chmod curl grep gzip mkdir mv rm sha256sum tar uname";

/// Serves stand-ins for the programs in the layout of the real releases, damaging files named `damaged`.
fn mirror(damaged: &'static str) -> HttpServer {
    let files = Cli::new();
    let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let (kubernetes, etcd) =
        (format!("kubernetes/v1.34.3/bin/linux/{arch}"), format!("etcd-v3.6.5-linux-{arch}"));
    for program in &PROGRAMS[1..] {
        let path = format!("{kubernetes}/{program}");
        files.write(&path, format!("#!/bin/sh\necho {program}"));
        files.write(&format!("{path}.sha256"), sha256(&files, &path));
    }
    files.write(&format!("{etcd}/etcd"), "#!/bin/sh\necho etcd");
    let archive = format!("etcd/v3.6.5/{etcd}.tar.gz");
    files
        .shell(&format!(
            "mkdir -p etcd/v3.6.5 && chmod +x {etcd}/etcd && tar -czf {archive} {etcd}"
        ))
        .success();
    let sums = format!(
        "{}  etcd-v3.6.5-darwin-arm64.zip\n{}  {etcd}.tar.gz\n",
        "0".repeat(64),
        sha256(&files, &archive)
    );
    files.write("etcd/v3.6.5/SHA256SUMS", sums);

    HttpServer::plain(move |request| match fs::read(files.home().join(&request.path()[1..])) {
        Ok(_) if request.path().ends_with(damaged) => Reply::bytes(200, "damaged"),
        Ok(content) => Reply::bytes(200, content),
        Err(_) => Reply::bytes(404, ""),
    })
}

/// A machine with the basic utilities alone, whose downloads go to `mirror`.
fn machine(mirror: &HttpServer) -> Cli {
    let machine = Cli::new();
    for utility in UTILITIES.split(' ') {
        let found = search_path()
            .into_iter()
            .map(|folder| folder.join(utility))
            .find(|path| path.is_file());
        symlink(
            found.unwrap_or_else(|| panic!("this test needs {utility}")),
            machine.home().join(utility),
        )
        .unwrap();
    }
    let path = machine.home().to_owned();
    machine
        .env("PATH", path)
        .env("KUBERNETES_MIRROR", format!("{}/kubernetes", mirror.url()))
        .env("ETCD_MIRROR", format!("{}/etcd", mirror.url()))
}

fn install(machine: &Cli) -> Run {
    Run::of(machine.program(in_repository("scripts/install-test-servers"), "tools"))
}

#[test]
fn releases_are_downloaded_once() {
    let mirror = mirror("nothing");
    let machine = machine(&mirror);
    install(&machine).success();
    for program in PROGRAMS {
        Run::of(machine.program(machine.home().join("tools/bin").join(program), ""))
            .stdout_has(program);
    }
    let downloads = mirror.requests().len();
    install(&machine).success();
    assert_eq!(mirror.requests().len(), downloads);
}

#[test]
fn a_download_that_fails_its_checksum_installs_nothing() {
    for (damaged, complaint) in
        [("/kubectl", "does not match"), (".tar.gz", "does not match"), ("SUMS", "no checksum")]
    {
        let mirror = mirror(damaged);
        let machine = machine(&mirror);
        install(&machine).code(1).stderr_has(complaint);
        assert_eq!(fs::read_dir(machine.home().join("tools")).unwrap().count(), 0);
    }
}
