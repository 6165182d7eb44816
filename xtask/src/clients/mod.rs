//! Our programs end to end through the real agent CLIs, against a scripted model on loopback.
//!
//! Each program has one module of cases, listed in [`cases`]. Each case runs in a process of its
//! own, which holds the model and is confined by [`isolation`].

mod agent;
mod beehist;
mod beekeeper;
mod beekeeper_reads;
mod beetail;
mod beewatch;
mod isolation;
mod model;
mod scene;
mod zzz;

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use self::agent::Agent;
use self::isolation::{Isolation, User};
use self::scene::Scene;
use crate::workspace::Built;

/// The hidden task that runs one case.
pub const CASE_TASK: &str = "__case";

const CASES_AT_ONCE: usize = 2;

struct Case {
    /// `program/scenario/agent`
    name: String,
    agent: Agent,
    user: User,
    run: Scenario,
}

type Scenario = fn(&mut Scene) -> Result<()>;

impl Case {
    /// One case of `scenario` for each of `agents`.
    fn each(scenario: &str, agents: &[Agent], user: User, run: Scenario) -> Vec<Self> {
        let name = |agent: Agent| format!("{scenario}/{}", agent.name());
        agents.iter().map(|&agent| Self { name: name(agent), agent, user, run }).collect()
    }
}

fn cases() -> Vec<Case> {
    [
        zzz::cases,
        beekeeper::cases,
        beekeeper_reads::cases,
        beehist::cases,
        beetail::cases,
        beewatch::cases,
    ]
    .into_iter()
    .flat_map(|cases| cases())
    .collect()
}

pub fn run(built: &Built, filter: &str) -> Result<()> {
    let mut cases = cases();
    cases.retain(|case| case.name.contains(filter));
    ensure!(!cases.is_empty(), "no case has `{filter}` in its name");
    for agent in Agent::ALL {
        if cases.iter().any(|case| case.agent == agent) {
            agent.install()?;
        }
    }
    let isolation = Isolation::prepare(built)?;

    let started = Instant::now();
    let (queue, failed) = (Mutex::new(cases.iter()), AtomicUsize::new(0));
    let next = || queue.lock().ok()?.next();
    std::thread::scope(|scope| {
        for _ in 0..CASES_AT_ONCE {
            scope.spawn(|| {
                while let Some(case) = next() {
                    let started = Instant::now();
                    let result = isolation.run(case);
                    let line =
                        format!("{:<32}{:>5.1} s", case.name, started.elapsed().as_secs_f64());
                    match result {
                        Ok(()) => println!("ok    {line}"),
                        Err(error) => {
                            failed.fetch_add(1, Ordering::Relaxed);
                            println!("FAIL  {line}\n{error:#}\n");
                        }
                    }
                }
            });
        }
    });

    let failed = failed.into_inner();
    println!("took {:.0} s", started.elapsed().as_secs_f64());
    println!("clients: {} passed, {failed} failed", cases.len() - failed);
    ensure!(failed == 0, "{failed} of {} client cases failed", cases.len());
    Ok(())
}

/// Runs the case `name` in `dir`, which [`Isolation::run`] has laid out.
pub fn run_inside(name: &str, dir: &Path) -> Result<()> {
    let case = cases().into_iter().find(|case| case.name == name).context("no such case")?;
    let mut scene = Scene::create(case.agent, dir)?;
    let result = (case.run)(&mut scene);
    let requests = scene.model.requests().into_iter().map(|request| request.to_json());
    fs::write(dir.join("requests.jsonl"), requests.map(|r| format!("{r}\n")).collect::<String>())?;
    result
}
