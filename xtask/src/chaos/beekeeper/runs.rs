//! Builds that compete for the slots while one of beekeeper's processes is killed.

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::{beekeeper, list};
use crate::chaos::{Chaos, processes};
use crate::process::Checked;

const RUNS: usize = 4;
/// About as long as they take together.
const SPAN: Duration = Duration::from_millis(120);

/// Holds one of two tokens while it works. Its worker has a session of its own, and ends only if
/// the build or beekeeper ends it.
const BUILD: &str = r#"
: > "began-$0"
exec 8> token-a; flock -n 8 || { exec 8> token-b; flock -n 8 || : > exceeded; }
setsid sleep 1000 &
sleep 0.03
kill -9 $!; wait; exit 7"#;

/// Returns the name of the process that was killed, if one was still there.
pub fn strike(chaos: &mut Chaos, round: &str) -> Result<Option<String>> {
    let start = |number| -> Result<(String, Child)> {
        let label = format!("build-{round}.{number}");
        let mut run = beekeeper(chaos, &format!("run --label {label} -- sh -c"));
        let child = run.args([BUILD, &label]).stderr(Stdio::null()).spawn()?;
        Ok((label, child))
    };
    let mut runs = (0..RUNS).map(start).collect::<Result<Vec<_>>>()?;
    chaos.strike_within(SPAN);
    let mut ours = processes::all();
    ours.retain(|process| process.line.starts_with("beekeeper run"));
    let victim = chaos.rng.choice(&ours).and_then(|victim| {
        let name = fs::read_to_string(format!("/proc/{}/comm", victim.pid)).ok()?;
        victim.kill().then(|| (name.trim().replace("beekeeper", "front"), &victim.line))
    });

    processes::until("the runs to end", || {
        Ok(runs.iter_mut().all(|(_, run)| run.try_wait().is_ok_and(|status| status.is_some())))
    })?;
    processes::until_none_is_left()?;
    ensure!(!chaos.dir.join("exceeded").exists(), "three builds ran in two slots");
    let log = list(chaos, "log -n 20")?;
    for (label, mut run) in runs {
        let code = run.wait()?.code();
        let is_struck = victim.as_ref().is_some_and(|(_, line)| line.contains(&label));
        let logged = log.iter().filter(|entry| entry["command"] == *label);
        let logged: Vec<&Value> = logged.map(|entry| &entry["outcome"]["code"]).collect();
        let began = chaos.dir.join(format!("began-{label}")).exists();
        let is_true = match logged[..] {
            [logged] if !is_struck => code == Some(7) && logged == 7,
            [logged] => logged.is_u64() && matches!(code, None | Some(7 | 137)),
            [] => is_struck && !began,
            _ => false,
        };
        ensure!(is_true, "{label} exited {code:?}, logged as {logged:?}, after killing {victim:?}");
    }
    check_afterwards(chaos)?;
    Ok(victim.map(|(name, _)| name))
}

/// No slot is stranded and nobody seems to wait: a run starts at once, and is logged.
pub fn check_afterwards(chaos: &mut Chaos) -> Result<()> {
    let status = list(chaos, "status")?.remove(0);
    let is_held = status["slots"].as_array().into_iter().flatten().any(|slot| slot["held"] == true);
    ensure!(!is_held && status["queue"][0].is_null(), "something is left over: {status}");
    let label = chaos.rng.u64(..).to_string();
    beekeeper(chaos, &format!("run --wait 0 --label {label} -- true")).read()?;
    let last = list(chaos, "log -n 1")?;
    let is_logged = |entry: &Value| entry["command"] == *label && entry["outcome"]["code"] == 0;
    ensure!(last.first().is_some_and(is_logged), "the run is not in the log: {last:?}");
    Ok(())
}

/// A hog has a slot, and is stopped and reported. Its label is long enough to tear the log's line.
pub fn check_capped(chaos: &Chaos) -> Result<()> {
    let hog = "beekeeper status --json; head -c 1000000000 /dev/zero | tail";
    let mut run = beekeeper(chaos, &format!("run --wait 0 --label {} -- sh -c", "é".repeat(1000)));
    let output = run.arg(hog).output()?;
    let [status, said] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    ensure!(status.contains(r#""held":true"#), "it ran without a slot: {said}");
    let is_stopped = output.status.code() == Some(137) && said.contains("32M cap killed");
    ensure!(is_stopped, "the hog ended with {}: {said}", output.status);
    processes::until_none_is_left()
}
