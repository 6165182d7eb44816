//! Checks, benchmarks and demos of this workspace, run as `cargo xtask TASK`.

mod bench;
mod chaos;
mod ci;
mod clients;
mod confine;
mod demo;
mod dist;
mod embed;
mod fuzz;
mod home;
mod macos;
mod process;
mod reference;
mod vm;
mod workspace;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use crate::workspace::{Build, Workspace};

const USAGE: &str = "\
usage: cargo xtask TASK

  ci                every check that a change must pass
  clients [FILTER]  our programs through the real agent CLIs, against a scripted model
  chaos [FILTER]    kills, full disks and a soak, with --short and --seed=N
  fuzz [FILTER]     the parsers under libFuzzer, with --seconds=N for each
  embed             each library packaged, linked alone and run
  dist              the release archive, in target/dist
  reference         write docs/reference.md from the programs' help
  vm                beekeeper's systemd backend, in QEMU guests
  bench [FILTER]    a release build beside its peers
  macos             type-check the workspace for macOS
  demo              a short zzz run with a scripted agent

FILTER keeps the cases or benchmarks whose name contains it.";

/// How a check that did not fail ended.
enum Outcome {
    Passed,
    /// It could not run, for this reason.
    Skipped(String),
}

impl Outcome {
    fn must_have_run(self) -> Result<()> {
        match self {
            Self::Passed => Ok(()),
            Self::Skipped(why) => anyhow::bail!(why),
        }
    }
}

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    dispatch(&args).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch(args: &[&str]) -> Result<ExitCode> {
    let filter = args.get(1).copied().unwrap_or_default();
    match args {
        ["ci"] => ci::run(&Workspace::load()?)?,
        ["clients"] | ["clients", _] => {
            clients::run(&Workspace::load()?.build(Build::Debug)?, filter)?;
        }
        ["bench"] | ["bench", _] => bench::run(&Workspace::load()?, filter)?,
        ["chaos", words @ ..] => chaos(words)?,
        [chaos::TRIAL_TASK, name, rounds, seed] => {
            chaos::run_inside(name, rounds.parse()?, seed.parse()?)?
        }
        ["fuzz", words @ ..] => fuzz(words)?,
        ["embed"] => embed::run(&Workspace::load()?)?,
        ["dist"] => {
            let workspace = Workspace::load()?;
            let built = workspace.build(Build::Release)?;
            println!(
                "{}",
                dist::run(&workspace, &built, &workspace.target.join("dist"))?.display()
            );
        }
        ["reference"] => {
            let workspace = Workspace::load()?;
            reference::update(&workspace, &workspace.build(Build::Debug)?)?;
        }
        ["macos"] => macos::check(&Workspace::load()?)?.must_have_run()?,
        ["vm"] => vm::run(&Workspace::load()?.build(Build::Debug)?)?.must_have_run()?,
        [bench::beekeeper::HOG_TASK] => bench::beekeeper::hog()?,
        [vm::cases::TASK] => vm::cases::run()?,
        ["demo"] => {
            let workspace = Workspace::load()?;
            demo::run(&workspace, &workspace.build(Build::Debug)?)?;
        }
        [demo::AGENT_TASK] => demo::agent()?,
        [clients::CASE_TASK, name, dir] => clients::run_inside(name, Path::new(dir))?,
        ["help" | "-h" | "--help"] => println!("{USAGE}"),
        _ => {
            eprintln!("{USAGE}");
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn chaos(words: &[&str]) -> Result<()> {
    let (mut filter, mut length, mut seed) = ("", chaos::Length::Full, 1);
    for word in words {
        match word.split_once('=') {
            Some(("--seed", number)) => seed = number.parse()?,
            None if *word == "--short" => length = chaos::Length::Short,
            _ => filter = word,
        }
    }
    let build = match length {
        chaos::Length::Short => Build::Debug,
        chaos::Length::Full => Build::Release,
    };
    chaos::run(&Workspace::load()?.build(build)?, filter, length, seed)?.must_have_run()
}

fn fuzz(words: &[&str]) -> Result<()> {
    let (mut filter, mut seconds) = ("", 120);
    for word in words {
        match word.strip_prefix("--seconds=") {
            Some(number) => seconds = number.parse()?,
            None => filter = word,
        }
    }
    fuzz::run(&Workspace::load()?, filter, seconds)
}
