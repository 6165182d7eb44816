//! `beekeeper lease`: one session at a time on what the machine has only once.

use std::process::ExitCode;

use bee::failure::{Failure, Result};
use bee::{places, terminal};
use guard::lease::{Error, Lease, Leases, Process};
use guard::policy::ModelServer;
use serde_json::json;

use crate::run::{own_session, variable};

/// Programs between an agent and the command that it runs. They end with the command.
const GO_BETWEENS: &str = "sh bash zsh dash ksh fish prefix env sudo timeout nice nohup time xargs \
    beekeeper bee-warden";

#[derive(clap::Args)]
pub struct Flags {
    #[command(subcommand)]
    action: Action,
    /// The agent's session that holds the lease [default: the one that this runs in]
    #[arg(long, global = true, value_name = "ID")]
    session: Option<String>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Take a lease, until it is released or its holder ends. Exit 1 if another has it
    Take {
        /// Such as model-server, or a lab's name
        resource: String,
        /// Tell others what it is for
        #[arg(long, value_name = "TEXT", default_value = "")]
        purpose: String,
        /// The process that holds it [default: the agent, or else the calling shell]
        #[arg(long, value_name = "PID", value_parser = clap::value_parser!(i32).range(1..))]
        pid: Option<i32>,
    },
    /// Give a lease back
    Release {
        /// The name under which it was taken
        resource: String,
        /// Even if it is another's
        #[arg(long)]
        force: bool,
    },
    /// Show who holds what
    List,
}

fn leases() -> Result<Leases> {
    Ok(Leases::new(places::state_dir("beekeeper")?.join("leases")))
}

/// For the guards. `lease take` reports what is wrong with the others.
pub fn readable() -> Vec<Lease> {
    leases().iter().flat_map(Leases::list).flatten().collect()
}

pub fn run(flags: Flags, json: bool) -> Result<ExitCode> {
    let session = flags.session.or_else(own_session).unwrap_or_default();
    let user = variable("USER").unwrap_or_else(|| "the user".into());
    let leases = leases()?;
    match flags.action {
        Action::Take { resource, purpose, pid } => {
            let is_agent = !session.is_empty() || variable("GEMINI_CLI").is_some();
            if is_agent && session.is_empty() && resource == ModelServer::RESOURCE {
                let failure = Failure::usage("the hook could not tell that this lease is yours");
                return Err(failure.hint("add the --session that it names when it refuses a load"));
            }
            let process = holding_process(pid, is_agent)?;
            let lease = Lease { purpose, process, ..Lease::new(&resource, &user, &session) };
            let before = leases.take(&lease).map_err(|error| failure(error, &resource))?;
            if let Some(before) = before.filter(Lease::has_lapsed) {
                terminal::say(&before.to_string());
            }
            terminal::print(render(&lease, json)?)?;
        }
        Action::Release { resource, force: true } => {
            leases.revoke(&resource).map_err(|error| failure(error, &resource))?;
        }
        Action::Release { resource, force: false } => {
            let released = leases.release(&resource, |held| held.session == session);
            if released.map_err(|error| failure(error, &resource))?.is_none() {
                terminal::say(&format!("nobody held {resource}"));
            }
        }
        Action::List => return list(&leases, json),
    }
    Ok(ExitCode::SUCCESS)
}

fn holding_process(pid: Option<i32>, is_agent: bool) -> Result<Option<Process>> {
    if let Some(pid) = pid {
        let missing = || Failure::usage(format!("there is no process {pid}"));
        return Process::lineage(pid).next().ok_or_else(missing).map(Some);
    }
    let lasts = |process: &Process| !GO_BETWEENS.split(' ').any(|name| name == process.name);
    let parent = std::os::unix::process::parent_id().cast_signed();
    Ok(Process::lineage(parent).find(|process| !is_agent || lasts(process)))
}

fn list(leases: &Leases, json: bool) -> Result<ExitCode> {
    let (all, mut code) = (leases.list(), ExitCode::SUCCESS);
    if all.is_empty() && !json {
        terminal::say("no leases");
    }
    for lease in all {
        match lease {
            Ok(lease) => terminal::print(render(&lease, json)?)?,
            Err(error) => code = failure(error, "NAME").report("beekeeper"),
        }
    }
    Ok(code)
}

fn render(lease: &Lease, json: bool) -> Result<String> {
    let Lease { resource, holder, session, purpose, since, process } = lease;
    match json {
        true => terminal::json_line(&json!({
            "resource": resource, "holder": holder, "session": session, "purpose": purpose,
            "since": since, "pid": process.as_ref().map(|p| p.pid), "lapsed": lease.has_lapsed(),
        })),
        false => Ok(terminal::safe(&format!("{lease}\n"))),
    }
}

fn failure(error: Error, resource: &str) -> Failure {
    let force = format!("the person can end it with `beekeeper lease release {resource} --force`");
    match error {
        Error::Name(_) => Failure::usage(error),
        Error::Held(_) => Failure::new(error).hint(format!("try again later, or {force}")),
        Error::Record(..) => Failure::new(error).hint(force),
        Error::Io(..) => Failure::new(error).hint("in a sandbox, ask the person to run this"),
    }
}
