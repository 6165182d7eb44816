//! `beekeeper session`: starts Claude Code with a role, and lists those starts.

mod flags;
pub mod notes;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use bee::failure::{Failure, Result};
use bee::hooks::Agent;
use bee::install::Layout;
use bee::{places, terminal};
use guard::sessions::{Clis, Session, Sessions};
use jiff::Timestamp;
use serde_json::json;

use crate::log::local;

#[derive(clap::Args)]
pub struct Flags {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start Claude Code, and record the session's role for the guards
    Start(Start),
    /// Show the sessions that were started here in the last 30 days
    List {
        /// Show only the newest N
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
    },
}

#[derive(clap::Args)]
struct Start {
    /// The name by which you and other sessions know it
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Only this session asks you questions; the others leave notes
    #[arg(long)]
    guide: bool,
    /// Start in bypassPermissions, and keep to that if the desktop app imports the session
    #[arg(long)]
    bypass: bool,
    /// `claude` and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    argv: Vec<OsString>,
}

pub fn records() -> Result<Sessions> {
    Ok(Sessions { dir: places::state_dir("beekeeper")?.join("sessions") })
}

pub fn clis() -> Result<Clis> {
    Ok(Clis { dir: Layout::from_env(Agent::Claude)?.dir.join("sessions") })
}

fn here() -> String {
    std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn run(flags: Flags, json: bool) -> Result<ExitCode> {
    match flags.action {
        Action::Start(start) => Err(become_session(start)?),
        Action::List { limit } => list(limit.unwrap_or(usize::MAX), json),
    }
}

/// Returns only if the command cannot start. It keeps our pid, terminal and signals.
fn become_session(start: Start) -> Result<Failure> {
    let flags::Completed { argv, id, name } = flags::complete(&start)?;
    let mut session = Session::of_this_process(id, here(), Timestamp::now());
    (session.name, session.guide, session.bypass) = (name, start.guide, start.bypass);
    let records = records()?;
    records.record(&session).map_err(|why| Failure::new(format!("cannot write {why}")))?;

    #[expect(clippy::disallowed_methods, reason = "the user's session keeps its environment")]
    let error = Command::new(&argv[0]).args(&argv[1..]).exec();
    let _ = records.forget(&session);
    Ok(Failure::new(format!("cannot start {}: {error}", argv[0].display())).with_code(127))
}

fn list(limit: usize, json: bool) -> Result<ExitCode> {
    let sessions = records()?.list().map_err(|why| {
        Failure::new(format!("cannot read {why}")).hint("upgrade beekeeper, or delete the file")
    })?;
    if sessions.is_empty() && !json {
        terminal::say("no sessions; start one with `beekeeper session start -- claude`");
    }
    let lines = sessions
        .iter()
        .skip(sessions.len().saturating_sub(limit))
        .map(|session| render(session, json));
    terminal::print(lines.collect::<Result<String>>()?)?;
    Ok(ExitCode::SUCCESS)
}

fn render(session: &Session, json: bool) -> Result<String> {
    let Session { id, name, guide, bypass, cwd, since, .. } = session;
    let running = session.is_running();
    if json {
        return terminal::json_line(&json!({
            "id": id, "name": name, "guide": guide, "bypass": bypass, "cwd": cwd, "since": since,
            "pid": session.pid(), "running": running,
        }));
    }
    let state = if running { "running" } else { "ended" };
    let roles = [guide.then_some("guide"), bypass.then_some("bypass")].into_iter().flatten();
    let roles = roles.collect::<Vec<_>>().join(",");
    let [id, name, cwd] = [id.as_ref(), name.as_ref(), Some(cwd)]
        .map(|text| terminal::one_line(text.map_or("-", String::as_str), 200));
    Ok(format!("{}  {state:<7}  {id:<36}  {roles:<12}  {name}  {cwd}\n", local(*since)))
}
