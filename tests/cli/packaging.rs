//! The release archive and its krew manifest, and the installer of the tests' own servers.

mod test_servers;

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use itertools::Itertools;

use crate::support::*;

const VERSION: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const PROJECT: &str = "https://forge.example/someone/propagate";

/// A home that holds a copy of what `scripts/package` reads and writes.
fn checkout() -> Cli {
    let cli = Cli::new();
    for path in ["scripts/package", "Cargo.toml", "LICENSE", "krew-manifest.yaml"] {
        cli.write(path, fs::read(in_repository(path)).unwrap());
    }
    cli
}

/// Runs in the developer's environment, which is where rustc is.
fn package(checkout: &Cli, arguments: &[&str]) -> Run {
    let mut command = Command::new("sh");
    command.arg("scripts/package").args(arguments).current_dir(checkout.home());
    Run::of(command)
}

fn sha256(cli: &Cli, file: &str) -> String {
    let script = r#"-c '{ sha256sum || shasum -a 256; } <"$0"'"#;
    Run::of(cli.program("sh", &format!("{script} {file}"))).success().stdout[..64].into()
}

fn read_manifest(checkout: &Cli, path: &str) -> Value {
    serde_saphyr::from_str(&checkout.read(path)).unwrap()
}

/// The rules of krew's manifest validation, and the archives' true checksums.
fn assert_krew_accepts(checkout: &Cli, manifest: &Value) {
    assert_eq!(manifest.api_version(), "krew.googlecontainertools.github.com/v1alpha2");
    assert_eq!((manifest.kind(), manifest.name()), ("Plugin", "propagate"));
    assert_eq!(manifest["spec"]["version"], VERSION);
    assert_eq!(manifest["spec"]["homepage"], PROJECT);
    assert_eq!(manifest.text("/spec/shortDescription").lines().count(), 1);
    assert!(!manifest.text("/spec/description").is_empty());

    let platforms = manifest.items("/spec/platforms");
    assert!(
        !platforms.is_empty()
            && platforms.iter().map(|platform| &platform["selector"]).all_unique()
    );
    for platform in platforms {
        let [os, arch] =
            ["os", "arch"].map(|key| platform.text(&format!("/selector/matchLabels/{key}")));
        assert!(["linux", "darwin", "windows"].contains(&os) && ["amd64", "arm64"].contains(&arch));
        let archive = format!("kubectl-propagate-{VERSION}-{os}-{arch}.tar.gz");
        let expected = json!({
            "selector": {"matchLabels": {"os": os, "arch": arch}},
            "uri": format!("{PROJECT}/releases/download/{VERSION}/{archive}"),
            "sha256": sha256(checkout, &format!("dist/{archive}")),
            "bin": if os == "windows" { "kubectl-propagate.exe" } else { "kubectl-propagate" },
        });
        assert_eq!(*platform, expected);
    }
}

#[test]
fn the_archive_installs_as_krew_would_and_runs_through_kubectl() {
    let checkout = checkout();
    package(&checkout, &[PROJECT, "--binary", BINARY]).success();
    let manifest = read_manifest(&checkout, "dist/propagate.yaml");
    assert_eq!(manifest, read_manifest(&checkout, "krew-manifest.yaml"));
    assert_krew_accepts(&checkout, &manifest);

    let [platform] = manifest.items("/spec/platforms") else {
        panic!("expected this machine alone: {manifest}")
    };
    let archive =
        checkout.home().join("dist").join(platform.text("/uri").rsplit('/').next().unwrap());
    let user = Cli::new();
    let [store, bin] = ["store", "bin"].map(|folder| user.home().join(".krew").join(folder));
    [&store, &bin].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let mut unpack = user.program("tar", "-C .krew/store -xzf");
    unpack.arg(archive);
    Run::of(unpack).success();

    // krew insists on a licence, and refuses links.
    let entries = fs::read_dir(&store).unwrap().map(Result::unwrap).collect_vec();
    assert!(entries.iter().all(|entry| entry.file_type().unwrap().is_file()));
    assert_eq!(
        entries.iter().map(fs::DirEntry::file_name).sorted().collect_vec(),
        ["LICENSE", "kubectl-propagate"]
    );

    symlink(store.join(platform.text("/bin")), bin.join("kubectl-propagate")).unwrap();
    let user = user.env(
        "PATH",
        format!("{}:{}:/usr/bin:/bin", bin.display(), tool("kubectl").parent().unwrap().display()),
    );
    user.kubectl("propagate version").success().stdout_has(VERSION);
    for caveat in
        manifest.text("/spec/caveats").lines().filter(|line| line.starts_with("  kubectl"))
    {
        user.shell(caveat).success().stderr_lacks("warning");
    }
    user.kubectl("__complete propagate vers").success().stdout_has("version\t");
}

#[test]
fn the_manifest_lists_exactly_this_versions_archives() {
    let checkout = checkout();
    package(&checkout, &[PROJECT, "--manifest-only"]).code(1).stderr_has("no archive");

    for name in [
        &format!("{VERSION}-windows-arm64"),
        &format!("{VERSION}-darwin-amd64"),
        "v0.0.0-linux-amd64",
    ] {
        checkout.write(&format!("dist/kubectl-propagate-{name}.tar.gz"), name);
    }
    package(&checkout, &["https://earlier.example/", "--manifest-only"]).success();
    package(&checkout, &[&format!("{PROJECT}/"), "--manifest-only"]).success();
    let manifest = read_manifest(&checkout, "krew-manifest.yaml");
    assert_krew_accepts(&checkout, &manifest);
    assert_eq!(manifest.items("/spec/platforms").len(), 2);
}

#[test]
fn packaging_needs_an_address() {
    let checkout = checkout();
    for arguments in [&[][..], &["--manifest-only"], &["not an address"], &[PROJECT, "--binary"]] {
        package(&checkout, arguments).code(2).stderr_has("usage:");
    }
}

#[test]
fn version_needs_no_server() {
    let report = Cli::new().run("version -o json").success().json();
    assert_eq!((report.kind(), report.text("/version")), ("Version", VERSION));
}
