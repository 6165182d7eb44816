//! Starting or resuming a run, and seeing it to its end.

use std::process::ExitCode;
use std::sync::Arc;

use bee::failure::{Failure, Result};
use bee::process::StayAwake;
use bee::signals::{self, Stop};
use bee::terminal;
use zzz_core::{Config, Host, Plan, Repository, Run, Session, Status, Store};

use crate::agent::{AgentRunner, AgentSettings, Keepers};
use crate::cli::Start;
use crate::settings::{Settings, StartSettings};
use crate::view::View;
use crate::{failure, objective, summary};

pub fn start(store: Store, args: Start, json: bool) -> Result<ExitCode> {
    let mut plan =
        Plan::new(objective::read(&args.words, args.prompt_file.as_deref())?, current_dir()?);
    let mut agent = AgentSettings::default();
    for layer in
        bee::settings::below_flags::<StartSettings>("zzz")?.into_iter().chain([args.settings])
    {
        plan.mode = layer.mode(plan.mode);
        layer.common.apply(&mut plan.config, &mut agent);
    }
    let runner = agent.into_runner(&mut plan.config)?;
    drive(Session::start(host(&store), plan), runner, &store, json)
}

pub fn resume(store: Store, id: Option<&str>, flags: Settings, json: bool) -> Result<ExitCode> {
    let run = match id {
        Some(id) => store.load(id).map_err(refusal)?,
        None => latest(&store)?,
    };
    let mut config: Config = run.config;
    let mut agent = match serde_json::from_value::<Option<AgentSettings>>(config.runner.take()) {
        Ok(Some(agent)) => agent,
        // The Go original stored no settings, so its runs get those of a new one.
        Ok(None) => {
            let mut agent = AgentSettings::default();
            for layer in bee::settings::below_flags::<StartSettings>("zzz")? {
                layer.common.apply(&mut config, &mut agent);
            }
            agent
        }
        Err(error) => {
            return Err(Failure::usage(format!(
                "run {} was not made for this program's agents: {error}",
                run.id
            )));
        }
    };
    flags.apply(&mut config, &mut agent);
    let runner = agent.into_runner(&mut config)?;
    drive(Session::resume(host(&store), &run.id, config), runner, &store, json)
}

fn latest(store: &Store) -> Result<Run> {
    let repo = Repository::discover(&current_dir()?).map_err(refusal)?;
    store.latest_in(repo.root()).map_err(refusal)?.ok_or_else(|| {
        Failure::usage(format!("there is no run to resume in {}", repo.root().display()))
            .hint("`zzz list` shows the runs of every repository")
    })
}

fn drive(
    session: zzz_core::Result<Session>,
    mut runner: AgentRunner,
    store: &Store,
    json: bool,
) -> Result<ExitCode> {
    let session = session.map_err(refusal)?;
    let mut view = View::open(json);
    let (control, voice) = (session.control(), view.voice());
    let stop = move |stop| match stop {
        Stop::Soon => {
            control.stop();
            voice("stopping after this iteration; Ctrl-C again stops now");
        }
        Stop::Now => {
            control.abort();
            voice("stopping now");
        }
    };
    signals::on_stop(stop)
        .map_err(|error| Failure::usage(format!("cannot handle signals: {error}")))?;
    let awake = StayAwake::start("zzz is running");
    let run = session.drive(&mut runner, &mut view);
    drop(awake);
    view.close();
    if !json {
        // The exit code must tell how the run ended even if the terminal is gone.
        if let Err(failure) = terminal::print(terminal::safe(&summary::render(&run, store))) {
            failure.report("zzz");
        }
    }
    Ok(ExitCode::from(match run.status {
        Status::Completed => 0,
        Status::Failed | Status::Running => 1,
        Status::Aborted => 3,
    }))
}

fn host(store: &Store) -> Host {
    Host { supervisor: Arc::new(Keepers), ..Host::new(store.clone()) }
}

/// Whatever goes wrong before the first turn is a refusal to start.
fn refusal(error: zzz_core::Error) -> Failure {
    failure(error).with_code(2)
}

fn current_dir() -> Result<std::path::PathBuf> {
    std::env::current_dir()
        .map_err(|error| Failure::usage(format!("cannot find the current folder: {error}")))
}
