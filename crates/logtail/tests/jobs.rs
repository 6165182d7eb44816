//! Jobs as an embedder runs them, with this test's own executable as the supervisor.

#![cfg(test)]

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use logtail::jobs::{self, Followed, Line, ProcessGroup, Spec, State, Store};
use logtail::{Pattern, Syntax};

#[test]
fn an_embedder_starts_awaits_and_kills_jobs() -> Result<(), Box<dyn std::error::Error>> {
    let last_argument = std::env::args_os().next_back().map(PathBuf::from);
    if let Some(folder) = last_argument.filter(|folder| folder.join("job.json").exists()) {
        return Ok(jobs::supervise(&folder, &ProcessGroup, &AtomicBool::new(false))?);
    }
    let supervisor = [std::env::current_exe()?.into(), "an_embedder_starts".into()];
    let dir = tempfile::tempdir()?;
    let store = Store::new(dir.path().join("jobs"));
    let start = |line| store.start(&Spec::new(["sh", "-c", line], dir.path()), &supervisor);
    let since = Instant::now();
    let give_up = || since.elapsed() > Duration::from_secs(60);

    assert_eq!(start("exit 3")?.wait(give_up)?.state, State::Exited(3));

    let server = start("sleep 60 & echo ready; wait")?;
    let found = server.wait_for(&Pattern::new("ready", Syntax::default())?, give_up)?;
    assert_eq!(found, Followed::Found(Line { number: 1, text: "ready".into() }));
    assert!(server.kill(&ProcessGroup)?);
    assert_eq!(server.status()?.state, State::Killed);

    assert!(store.start(&Spec::new(["true"], "."), &["/no/supervisor".into()]).is_err());
    assert_eq!(store.list()?.jobs.len(), 2);
    Ok(())
}
