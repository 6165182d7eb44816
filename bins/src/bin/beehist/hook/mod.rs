//! `beehist hook`: records an agent's turns.
//!
//! It always exits 0 and decides nothing, since an agent takes other codes for a refusal.

pub mod turn;

use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::RecvTimeoutError::{Disconnected, Timeout};
use std::sync::{Arc, Mutex, mpsc};

use bee::failure::Failure;
use bee::hooks::{Action, Agent, Event, Moment, Reply, Tool};
use bee::{places, terminal};
use clap::Parser;
use history::capture::{Call, Recorder, Scope, Session};
use history::{Store, ToolCall, Transcript};
use serde_json::json;

use self::turn::{Caller, Turn};
use crate::config::{Config, Settings};
use crate::error::Result;
use crate::project::Project;
use crate::{mcp, upkeep};

/// Records what the event on stdin tells of. `install` makes an agent call it.
#[derive(Parser)]
#[command(name = "beehist hook", no_binary_name = true)]
struct Flags {
    /// Whose event it is
    #[arg(long, default_value_t)]
    agent: Agent,
}

/// Does the hook's work, if that is what this process is for.
pub fn intercept() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|word| word == "hook")?;
    match Flags::try_parse_from(std::env::args_os().skip(2)) {
        Ok(flags) => match Event::from_stdin(flags.agent, None) {
            Some(event) => handle(event),
            None => terminal::say("beehist: stdin holds no event that is recorded"),
        },
        Err(error) => drop(error.print()),
    }
    Some(ExitCode::SUCCESS)
}

fn handle(event: Event) {
    let mut troubles = Vec::new();
    let config = Config::load(Settings::default()).unwrap_or_else(|failure| {
        troubles.push(failure.to_string());
        Config::keeping_all()
    });
    let session = Session {
        id: format!("{}:{}", event.agent, event.session),
        agent: Some(event.agent.to_string()),
        model: event.model.clone(),
    };
    let hook = Arc::new(Hook {
        event,
        session,
        config,
        is_advancing: Arc::default(),
        losses: Mutex::default(),
    });

    // The store survives a kill, so work that takes too long can be left where it is.
    let (done, outcome) = mpsc::channel();
    let worker = Arc::clone(&hook);
    let _ = std::thread::Builder::new().spawn(move || done.send(worker.record()));
    let mut is_stuck = false;
    // Giving up on a huge deletion would only leave it for the next hook to give up on.
    let outcome = loop {
        match outcome.recv_timeout(hook.config.hook_timeout) {
            Err(Timeout) if hook.is_advancing.swap(false, Ordering::Relaxed) => {}
            outcome => break outcome,
        }
    };
    troubles.extend(hook.losses.lock().as_deref().into_iter().flatten().cloned());
    match outcome {
        Ok(Ok(warnings)) => troubles.extend(warnings),
        Ok(Err(error)) => troubles.push(format!("not recorded: {error}")),
        Err(Disconnected) => troubles.push("not recorded: it crashed".into()),
        Err(Timeout) => {
            is_stuck = true;
            troubles.push(
                "perhaps not recorded: it made no progress for the setting hook-timeout".into(),
            );
        }
    }
    // A worker that is stuck may be holding the turn.
    if !troubles.is_empty()
        && !is_stuck
        && let Ok(mut turn) = hook.turn()
    {
        troubles.retain(|trouble| turn.is_news(trouble));
    }
    if !troubles.is_empty() {
        let message = terminal::safe(&format!("beehist: {}", troubles.join("\n")));
        let _ = Reply::Notice(message).print(&hook.event);
    }
}

struct Hook {
    event: Event,
    session: Session,
    config: Config,
    is_advancing: Arc<AtomicBool>,
    /// The gaps that opening a store has found.
    losses: Mutex<Warnings>,
}

type Warnings = Vec<String>;

impl Hook {
    fn record(&self) -> Result<Warnings> {
        match (self.event.moment, &self.event.tool) {
            (Moment::PromptSubmitted, _) => {
                turn::sweep();
                self.turn()?.begin(self.event.prompt.as_deref().unwrap_or_default())?;
            }
            (Moment::BeforeTool, Some(tool)) => match self.call(tool) {
                Some((call, folder)) => return self.before(&call, folder),
                None => self.announce(tool)?,
            },
            (Moment::AfterTool, Some(tool)) => {
                if let Some((call, folder)) = self.call(tool) {
                    return self.after(&call, folder, tool);
                }
            }
            (Moment::TurnEnded, _) => return self.end(),
            _ => {}
        }
        Ok(Warnings::new())
    }

    fn before(&self, call: &Call, folder: &Path) -> Result<Warnings> {
        // If what follows fails or is given up, the hook after the call need not try.
        self.turn()?.set_place(&call.id, None)?;
        let store = self.store(&self.project(folder)?)?;
        let recorder = Recorder::new(&store, self.config.limits);
        self.turn()?.enter(store.workspace(), |prompt| -> Result<()> {
            Ok(recorder.begin_turn(&self.session, prompt)?)
        })?;
        let captured = recorder.before(&self.session, call)?;
        self.turn()?.set_place(&call.id, Some(store.workspace()))?;
        Ok(captured.warnings)
    }

    fn after(&self, call: &Call, folder: &Path, tool: &Tool) -> Result<Warnings> {
        let arguments = match &call.scope {
            Scope::Tree => json!({"command": call.description}),
            Scope::Paths(paths) => json!({"paths": paths}),
        };
        let made = ToolCall {
            id: call.id.clone(),
            name: tool.name.clone(),
            arguments: arguments.to_string(),
        };
        let store = match self.turn()?.end_call(made)? {
            Some(Some(root)) => self.store(&Project::at(&root)?)?,
            Some(None) => return Ok(Warnings::new()),
            None => self.store(&self.project(folder)?)?,
        };
        let recorder = Recorder::new(&store, self.config.limits);
        let captured = match tool.took {
            Some(took) => recorder.after_timed(&self.session, call, took)?,
            None => recorder.after(&self.session, call)?,
        };
        Ok(captured.warnings)
    }

    fn end(&self) -> Result<Warnings> {
        let response = self.event.response.as_deref().unwrap_or_default();
        let mut warnings = Warnings::new();
        let (roots, conversation) = self.turn()?.summary(response);
        let transcript = Transcript { response: response.to_owned(), conversation };
        for root in roots.iter().filter(|root| root.exists()) {
            let store = self.store(&Project::at(root)?)?;
            let recorder = Recorder::new(&store, self.config.limits);
            let ended = recorder.end_turn(&self.session, "")?;
            if let Some(revision) = ended.revision {
                store.write(|tx| tx.set_transcript(revision, &transcript))?;
            }
            warnings.extend(ended.warnings);
            warnings.extend(upkeep::tidy(&store, &self.config));
        }
        Ok(warnings)
    }

    fn announce(&self, tool: &Tool) -> Result<(), Failure> {
        let Some(name) = mcp::TOOLS.into_iter().find(|name| tool.name.ends_with(name)) else {
            return Ok(());
        };
        let caller = Caller { session: self.session.id.clone(), folder: self.event.cwd.clone() };
        let revision = tool.input.get("revision").and_then(|revision| revision.as_i64());
        caller.announce(self.event.agent, name, revision)
    }

    /// The call and where it starts, if it can change files.
    fn call<'a>(&'a self, tool: &'a Tool) -> Option<(Call, &'a Path)> {
        let (description, scope, folder) = match &tool.action {
            Action::Shell { command, dir } => (command.clone(), Scope::Tree, dir),
            Action::Edit(paths) => {
                (tool.name.clone(), Scope::Paths(paths.clone()), &self.event.cwd)
            }
            Action::Other => return None,
        };
        // Gemini CLI gives no id, and the user may change a call's other arguments on approving it.
        let unnamed = || blake3::hash(format!("{:?}", tool.action).as_bytes()).to_string();
        Some((Call { id: tool.id.clone().unwrap_or_else(unnamed), description, scope }, folder))
    }

    /// Outside git, nothing marks a project's root but that the agent was started in it.
    fn project(&self, folder: &Path) -> Result<Project> {
        let project = Project::at(folder)?;
        let start =
            places::from_env("CLAUDE_PROJECT_DIR").filter(|_| self.event.agent == Agent::Claude);
        let start = start.as_deref().unwrap_or(&self.event.cwd);
        if project.is_git() || !folder.starts_with(start) {
            return Ok(project);
        }
        Ok(Project::at(start).unwrap_or(project))
    }

    fn store(&self, project: &Project) -> Result<Store> {
        let (store, is_advancing) = (project.create()?, Arc::clone(&self.is_advancing));
        if let (Some(gap), Ok(mut losses)) = (store.new_gap(), self.losses.lock()) {
            losses.push(upkeep::describe_gap(&gap));
        }
        Ok(store.with_progress(move || is_advancing.store(true, Ordering::Relaxed)))
    }

    fn turn(&self) -> Result<Turn, Failure> {
        Turn::open(&self.session.id)
    }
}
