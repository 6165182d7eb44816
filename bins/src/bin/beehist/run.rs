//! `beehist run`: one command as one revision.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;

use bee::failure::Failure;
use bee::terminal::{quote, say};
use bee::units::plural;
use history::Store;
use history::capture::{Call, Captured, Recorder, Scope, Session};

use crate::config::{Capture, Config};
use crate::error::Result;
use crate::page::name;
use crate::project::Project;
use crate::relay::Relay;

#[derive(clap::Args)]
pub struct Flags {
    /// What the command is for [default: the command itself]
    #[arg(short, long)]
    message: Option<String>,
    /// Do not say what was recorded
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    capture: Capture,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(flags: Flags) -> Result<ExitCode> {
    let config = Config::load(flags.capture.into())?;
    let store = Project::here()?.create()?;
    let recorder = Recorder::new(&store, config.limits);
    let words: Vec<_> = flags.command.iter().map(|word| quote(&word.to_string_lossy())).collect();
    let id = format!("run:{}-{}", jiff::Timestamp::now().as_microsecond(), std::process::id());
    let session = Session { id: id.clone(), ..Session::default() };
    let call = Call { id, description: words.join(" "), scope: Scope::Tree };
    recorder.begin_turn(&session, flags.message.as_ref().unwrap_or(&call.description))?;
    let running = recorder.start(&session, &call)?;

    let mut relay = Relay::new().map_err(|e| Failure::new(format!("cannot catch signals: {e}")))?;
    let ending = relay.run(&flags.command);
    let recorded = (|| -> Result<Captured> {
        let captured = running.finish()?;
        recorder.end_turn(&session, "")?;
        Ok(captured)
    })();
    match &recorded {
        Ok(captured) => tell(&store, captured, flags.quiet),
        Err(error) => say(&format!("beehist: the command's changes are not recorded: {error}")),
    }
    if let Some(warning) = crate::upkeep::tidy(&store, &config) {
        say(&format!("beehist: {warning}"));
    }

    let status = ending.map_err(|error| {
        let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
        Failure::new(format!("cannot run {}: {error}", words[0])).with_code(code)
    })?;
    Ok(match status.signal() {
        Some(signal) => relay.end_by(signal),
        None if status.success() && recorded.is_err() => ExitCode::FAILURE,
        None => ExitCode::from(status.code().unwrap_or(1) as u8),
    })
}

fn tell(store: &Store, captured: &Captured, quiet: bool) {
    captured.warnings.iter().for_each(|warning| say(&format!("beehist: {warning}")));
    let Some(revision) = captured.revision else { return };
    let changes = store.changes(revision).unwrap_or_default();
    let mut lost = changes.iter().filter_map(|change| Some((&change.path, change.loss()?)));
    for (path, loss) in lost.by_ref().take(5) {
        say(&format!("beehist: {} is not recoverable: {loss}", name(path)));
    }
    if let more @ 1.. = lost.count() {
        say(&format!("beehist: nor are {more} more, which `beehist show` lists"));
    }
    if !quiet {
        say(&format!("beehist: revision {revision} has {}", plural(captured.changes, "change")));
    }
}
