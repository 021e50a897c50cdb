//! Background programs that never outlive the tests.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

/// A shell command that runs when the test process ends, however it ends; dropping it calls that off.
///
/// Destructors cannot do this: they run neither for statics nor after a signal.
pub(super) struct AtExit(Child);

impl AtExit {
    pub fn run(script: &str, argument: impl AsRef<OsStr>) -> Self {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("read -r _; {script}"), "sh"]).arg(argument).process_group(0);
        Self(
            shell
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for AtExit {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// A program that is killed when this is dropped, or else when the test process ends.
pub struct Daemon {
    child: Child,
    log: PathBuf,
    _reaper: AtExit,
}

impl Daemon {
    /// Starts one of the [`super::tool`]s in `folder`, where it also logs.
    pub fn start(name: &str, folder: &Path, flags: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        let log = folder.join(format!("{name}.log"));
        let file = File::create(&log).unwrap();
        let mut command = Command::new(super::tool(name));
        command.args(flags).env_clear().current_dir(folder).stdin(Stdio::null());
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        Self { _reaper: AtExit::run(r#"kill -9 "$1""#, child.id().to_string()), child, log }
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// The last lines that it logged.
    pub fn log(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(20)..].join("\n")
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// Distinct loopback ports on which nothing listens at the moment.
pub fn free_ports<const N: usize>() -> [u16; N] {
    [(); N]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|socket| socket.local_addr().unwrap().port())
}

/// Polls until `probe` has an answer. The deadline is far off: it only turns a hang into a failure.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(240);
    loop {
        if let Some(answer) = probe() {
            return answer;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
