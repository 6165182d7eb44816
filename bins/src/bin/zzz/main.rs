//! `zzz`: runs a coding agent all night, commits each good step and rolls back each bad one.

mod agent;
mod cli;
mod detach;
mod night;
mod objective;
mod pick;
mod runs;
mod settings;
mod show;
mod steer;
mod summary;
mod values;
mod view;

use std::process::ExitCode;

use bee::failure::{Failure, Result};
use jiff::Timestamp;
use zzz_core::{Error, Landing, Store};

use crate::cli::{Cli, Command, Watching};
use crate::show::Format;

fn main() -> ExitCode {
    bee::process::intercept();
    // Before `--for` is parsed, so that the view's clock has the whole of it.
    let began = Timestamp::now();
    run(bee::cli::parse::<Cli>(), began).unwrap_or_else(|failure| failure.report("zzz"))
}

fn run(cli: Cli, began: Timestamp) -> Result<ExitCode> {
    let watching = match &cli.command {
        None => cli.start.watching,
        Some(Command::Resume { watching, .. }) => *watching,
        Some(_) => Watching::default(),
    };
    if watching.detach && !cli.detached {
        return detach::launch();
    }
    let output =
        night::Output { json: cli.json, plain: watching.plain, is_detached: cli.detached, began };
    bee::places::change_dir(&cli.dirs)?;
    let store = Store::new(bee::places::state_dir("zzz")?).map_err(failure)?;
    match cli.command {
        None => night::start(store, cli.start, output),
        Some(_) if cli.start.is_used() => {
            Err(Failure::usage("an objective and settings cannot come before a command")
                .hint("put the command first, as in `zzz resume --max-iterations 80`"))
        }
        Some(Command::Resume { id, settings, .. }) => {
            night::resume(store, id.as_deref(), *settings, output)
        }
        Some(Command::Note { words }) => steer::note(&store, &words),
        Some(Command::Stop(run)) => steer::stop(&store, run.id.as_deref()),
        Some(Command::Abort(run)) => steer::abort(&store, run.id.as_deref()),
        Some(Command::Attach { .. }) if cli.json => {
            Err(Failure::usage("attach has no --json").hint("use `zzz show --json`"))
        }
        Some(Command::Attach { run, plain }) => steer::attach(&store, run.id.as_deref(), plain),
        Some(Command::Show { id, markdown, html }) => {
            let asked =
                [(markdown, Format::Markdown), (html, Format::Html), (cli.json, Format::Json)];
            let format =
                asked.into_iter().find_map(|(is_asked, format)| is_asked.then_some(format));
            show::show(&store, id.as_deref(), format.unwrap_or(Format::Text))
        }
        Some(Command::Land { id, squash, drop }) => runs::land(
            &store,
            id.as_deref(),
            &Landing { squash, drop, ..Landing::default() },
            cli.json,
        ),
        Some(Command::Prune(args)) => runs::prune(&store, &args, cli.json),
        Some(Command::List { limit }) => runs::list(&store, limit, cli.json),
        Some(Command::Restore { id, iter }) => runs::restore(&store, &id, iter, cli.json),
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Refused(refusal) => Failure::usage(refusal.reason).hint(refusal.remedy),
        error => Failure::new(error),
    }
}

/// Whatever goes wrong before the work begins is a refusal to start.
fn refusal(error: Error) -> Failure {
    failure(error).with_code(2)
}
