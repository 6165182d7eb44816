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
mod together;
mod zzz;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::agent::Agent;
use self::isolation::{Isolation, User};
use self::scene::Scene;
use crate::confine;
use crate::workspace::Built;

/// The hidden task that runs one case.
pub const CASE_TASK: &str = "__case";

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
        together::cases,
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

    let run = |case: &Case| isolation.run(case).map(|()| String::new());
    confine::run_all("clients", &cases, |case| &case.name, run)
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
