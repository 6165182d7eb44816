//! What every command line has: completions, man pages and the reference, made from its definition.

use std::path::{Path, PathBuf};
use std::{fs, io, process};

use clap::{Arg, Command, Parser, value_parser};
use clap_complete::Shell;

use crate::failure::{Failure, Result};
use crate::terminal;

const COMPLETIONS: &str = "completions";
/// `PROGRAM __manual DIR` writes the man pages and `PROGRAM.md` there.
const MANUAL: &str = "__manual";

/// Parses the arguments, or exits with help, an error or completions.
pub fn parse<T: Parser>() -> T {
    let first = std::env::args_os().nth(1).unwrap_or_default();
    let first = first.to_string_lossy();
    // Apart from the definition, which may require a command.
    if first == MANUAL || first.split('=').next() == Some("--completions") {
        let command = definition::<T>();
        let name = command.get_name().to_owned();
        if let Err(failure) = describe(command) {
            failure.report(&name);
            process::exit(1);
        }
        process::exit(0);
    }
    let mut command = definition::<T>();
    let mut matches = command.get_matches_mut();
    if matches.contains_id(COMPLETIONS) {
        command
            .error(clap::error::ErrorKind::ArgumentConflict, "--completions stands alone")
            .exit();
    }
    T::from_arg_matches_mut(&mut matches).unwrap_or_else(|error| error.format(&mut command).exit())
}

fn definition<T: Parser>() -> Command {
    T::command().arg(completions_flag())
}

fn completions_flag() -> Arg {
    Arg::new(COMPLETIONS)
        .long(COMPLETIONS)
        .value_name("SHELL")
        .value_parser(value_parser!(Shell))
        .help_heading(None)
        .help("Print the completion script for a shell")
}

fn describe(mut command: Command) -> Result<()> {
    let name = command.get_name().to_owned();
    let manual = Command::new(MANUAL).arg(Arg::new("dir").value_parser(value_parser!(PathBuf)));
    let asked =
        Command::new("program").arg(completions_flag()).subcommand(manual.hide(true)).get_matches();
    if let Some(&shell) = asked.get_one::<Shell>(COMPLETIONS) {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, name, &mut script);
        return terminal::print(script);
    }
    let dir = asked.subcommand().and_then(|(_, manual)| manual.get_one::<PathBuf>("dir"));
    let dir = dir.ok_or_else(|| Failure::usage(format!("{MANUAL} needs a folder")))?;
    write_manual(command, dir)
        .map_err(|error| Failure::new(format!("cannot write in {}: {error}", dir.display())))
}

fn write_manual(command: Command, dir: &Path) -> io::Result<()> {
    let mut command = command.disable_help_subcommand(true).term_width(110);
    clap_mangen::generate_to(command.clone(), dir)?;
    command.build();
    fs::write(dir.join(format!("{}.md", command.get_name())), reference(&mut command, 2))
}

/// The help of a command and of all below it, in Markdown.
fn reference(command: &mut Command, level: usize) -> String {
    let name = command.get_bin_name().unwrap_or(command.get_name()).to_owned();
    let help = command.render_help().to_string();
    let help: Vec<_> = help.lines().map(str::trim_end).collect();
    let own = format!("\n{} {name}\n\n```text\n{}\n```\n", "#".repeat(level), help.join("\n"));
    let below = command.get_subcommands_mut().filter(|below| !below.is_hide_set());
    below.fold(own, |text, below| text + &reference(below, 3))
}
