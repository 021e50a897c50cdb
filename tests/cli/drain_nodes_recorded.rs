//! Node drains against recordings of a real Kubernetes 1.34 control plane, down to each score.

use std::fs::{self, File};
use std::path::Path;

use flate2::read::GzDecoder;
use itertools::Itertools;

use crate::support::*;

/// The fields of a pod's result that a recording holds, with an absent one made empty.
fn comparable(pod: &Value) -> Value {
    let empty = json!({"targetNode": "", "scores": {}, "retried": false});
    let pod = empty.merge(pod.clone()).merge(json!({"targetNode": pod.text("/targetNode")}));
    // A refused pod's name is random.
    let message = pod.text("/message").rsplit("\" is forbidden: ").next();
    let fields =
        ["namespace", "name", "outcome", "targetNode", "preempts", "tie", "scores", "retried"];
    json!([fields.map(|field| &pod[field]), message])
}

fn check(path: &Path) {
    let case: Value =
        serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(File::open(path).unwrap())))
            .unwrap();
    let (cli, name) = (Cli::new(), case.text("/name"));
    cli.write("snapshot.json", case["snapshot"].to_string());
    let nodes = case.items("/drain").iter().map(|node| format!("node/{}", node.text(""))).join(" ");
    let line = format!("drain-plan {nodes} --snapshot snapshot.json -o json --fail-on never");
    let (got, expected) = (cli.run(&line).success().json(), &case["expected"]);
    for field in ["requiredFlags", "servicesWithoutEndpoints"] {
        assert_eq!(got[field], expected[field], "{name}: {field}");
    }
    for list in ["/pods", "/displaced"] {
        let [got, expected] =
            [&got, expected].map(|own| own.items(list).iter().map(comparable).collect_vec());
        assert_eq!(got, expected, "{name}: {list}");
    }
}

fn check_all(folder: &Path) {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let cases =
        files.filter(|path| path.extension().is_some_and(|own| own == "gz")).sorted().collect_vec();
    assert!(!cases.is_empty(), "no recordings in {}", folder.display());
    cases.iter().for_each(|path| check(path));
}

#[test]
fn the_copied_recordings_are_reproduced() {
    check_all(&in_repository("tests/fixtures/node-drain"));
}

#[test]
fn the_whole_corpus_is_reproduced_where_it_is_present() {
    let corpus = in_repository("../shared/conformance/node-drain");
    if corpus.is_dir() {
        check_all(&corpus);
    } else {
        // Written past the test runner's capture, so that the gap is seen.
        let note = format!("not checked: there are no recordings in {}\n", corpus.display());
        std::io::Write::write_all(&mut std::io::stderr(), note.as_bytes()).unwrap();
    }
}
