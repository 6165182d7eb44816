//! Starting or resuming a run, and seeing it to its end.

use std::process::ExitCode;
use std::sync::Arc;

use bee::failure::{Failure, Result};
use bee::process::StayAwake;
use bee::signals::{self, Stop};
use bee::terminal;
use jiff::Timestamp;
use zzz_core::{Config, Host, Plan, Run, Session, Status, Store};

use crate::agent::{self, AgentRunner, AgentSettings, Keepers};
use crate::cli::Start;
use crate::settings::{Settings, StartSettings};
use crate::show::Report;
use crate::view::{Steer, Style, View};
use crate::{detach, objective, pick, refusal, summary};

/// Where a run's progress goes.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    pub plain: bool,
    pub is_detached: bool,
    /// What the time on display counts from.
    pub began: Timestamp,
}

pub fn start(store: Store, args: Start, output: Output) -> Result<ExitCode> {
    let objective = match &args.tasks {
        Some(path) if args.words.is_empty() && args.prompt_file.is_none() => {
            format!("the tasks in {}", path.display())
        }
        _ => objective::read(&args.words, args.prompt_file.as_deref())?,
    };
    let mut plan = Plan::new(objective, pick::current_dir()?);
    plan.tasks = args.tasks.as_deref().map(objective::read_tasks).transpose()?.unwrap_or_default();
    let mut agent = AgentSettings::default();
    for layer in
        bee::settings::below_flags::<StartSettings>("zzz")?.into_iter().chain([args.settings])
    {
        plan.mode = layer.mode(plan.mode);
        layer.common.apply(&mut plan.config, &mut agent)?;
    }
    let runner = agent.into_runner(&mut plan.config)?;
    drive(Session::start(host(&store), plan), runner, &store, output)
}

pub fn resume(store: Store, id: Option<&str>, flags: Settings, output: Output) -> Result<ExitCode> {
    let run = pick::newest(&store, id)?;
    let mut config: Config = run.config;
    let mut agent = match serde_json::from_value::<Option<AgentSettings>>(config.runner.take()) {
        Ok(Some(agent)) => agent,
        // The Go original stored no settings, so its runs get those of a new one.
        Ok(None) => {
            let mut agent = AgentSettings::default();
            for layer in bee::settings::below_flags::<StartSettings>("zzz")? {
                layer.common.apply(&mut config, &mut agent)?;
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
    flags.apply(&mut config, &mut agent)?;
    let runner = agent.into_runner(&mut config)?;
    drive(Session::resume(host(&store), &run.id, config), runner, &store, output)
}

fn drive(
    session: zzz_core::Result<Session>,
    mut runner: AgentRunner,
    store: &Store,
    output: Output,
) -> Result<ExitCode> {
    let session = session.map_err(refusal)?;
    let id = &session.run().id;
    if output.is_detached {
        detach::leave_terminal(store, id, output.json)?;
    }
    let control = session.control();
    let steer = move |steer| match steer {
        Steer::Note(text) => control.note(text),
        Steer::Stop => control.stop(),
        Steer::Abort => control.abort(),
        Steer::Leave => {}
    };
    let style = Style::choose(output.json, output.plain);
    let mut view = View::open(style, &store.run_dir(id), output.began, steer);
    let (control, voice) = (session.control(), view.display.voice());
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
    view.display.close();
    let code = conclude(&run, store, output.json);
    if let Some(command) = &runner.notify {
        let summary = Report::of(&run, store).and_then(|report| terminal::json_line(&report));
        if let Err(failure) = summary.and_then(|summary| agent::notify(command, &run, &summary)) {
            failure.report("zzz");
        }
    }
    Ok(code)
}

/// Prints the summary of a run that has ended, and returns the exit code that says how.
pub fn conclude(run: &Run, store: &Store, json: bool) -> ExitCode {
    if !json {
        // The exit code must tell how the run ended even if the terminal is gone.
        if let Err(failure) = terminal::print(terminal::safe(&summary::render(run, store))) {
            failure.report("zzz");
        }
    }
    ExitCode::from(match run.status {
        Status::Completed => 0,
        Status::Failed | Status::Running => 1,
        Status::Aborted => 3,
    })
}

pub fn host(store: &Store) -> Host {
    Host { supervisor: Arc::new(Keepers), ..Host::new(store.clone()) }
}
