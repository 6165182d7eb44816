//! `[labs]`, and asking docker which kind clusters run.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use bee::terminal;
use guard::hook::Policy;
use guard::policy::Labs;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;

use crate::config::Config;

const LABEL: &str = "io.x-k8s.kind.cluster";
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    max: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max: 2 }
    }
}

pub fn policy(config: &Config) -> Option<Box<dyn Policy>> {
    let max = config.labs.max;
    Some(Box::new(Labs {
        max: Box::new(move || max),
        clusters: Box::new(clusters),
        leases: Box::new(crate::lease::readable),
    }))
}

pub fn describe(config: &Config) -> String {
    format!("kind clusters are limited to {} at once", config.labs.max)
}

fn clusters() -> Result<Vec<String>, String> {
    #[expect(clippy::disallowed_methods, reason = "its streams and time limit are set here")]
    let mut docker = Command::new("docker");
    let (filter, format) = (format!("label={LABEL}"), format!("{{{{.Label \"{LABEL}\"}}}}"));
    docker.args(["ps", "--filter", &filter, "--format", &format]).process_group(0);
    let child = docker.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let child = match child {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        child => child.map_err(|error| format!("docker cannot start: {error}"))?,
    };
    let group = Pid::from_child(&child);
    let (sender, answer) = crossbeam_channel::bounded(1);
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    let Ok(Ok(output)) = answer.recv_timeout(PATIENCE) else {
        let _ = kill_process_group(group, Signal::KILL);
        return Err(format!("docker did not answer within {} seconds", PATIENCE.as_secs()));
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    let is_stopped = ["daemon running", "daemon is running"].iter().any(|s| complaint.contains(s));
    if !output.status.success() && !is_stopped {
        return Err(format!("docker failed: {}", terminal::one_line(&complaint, 200)));
    }
    // A cluster has a container for each node.
    let names = terminal::safe(&String::from_utf8_lossy(&output.stdout));
    Ok(names.split_whitespace().collect::<BTreeSet<_>>().into_iter().map(String::from).collect())
}
