//! Every check that a change must pass.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::process::{Checked, command, find};
use crate::workspace::{Build, PROGRAMS_PACKAGE, Workspace};
use crate::{Outcome, chaos, clients, demo, dist, embed, macos, reference, vm};

/// Runs all steps, even after a failure, so that one run shows everything there is to fix.
pub fn run(workspace: &Workspace) -> Result<()> {
    let started = Instant::now();
    let cargo = |args: &str| workspace.cargo(args).run();
    let mut steps = Steps::default();

    steps.require("rustfmt", || cargo("fmt --all --check"));
    steps.require("shellcheck", || {
        let scripts =
            ["prefix", "startup"].map(|s| format!("bins/src/bin/beekeeper/agents/{s}.sh"));
        command(find("shellcheck")?).current_dir(&workspace.root).arg(".ci/run").args(scripts).run()
    });
    steps.require("cargo-deny", || {
        find("cargo-deny")?;
        cargo("deny --locked check licenses bans sources")
    });
    steps.attempt("advisories", || advisories(workspace));
    steps.require("clippy", || cargo("clippy --locked --workspace --all-targets -- -D warnings"));
    steps.require("programs alone", || each_program_alone(workspace));
    steps.require("rustdoc", || {
        let mut doc = workspace.cargo("doc --locked --workspace --no-deps");
        doc.env("RUSTDOCFLAGS", "-D warnings").run()
    });
    steps.attempt("macos", || macos::check(workspace));

    let mut built = None;
    steps.require("build", || {
        built = Some(workspace.build(Build::DebugWithTests)?);
        Ok(())
    });
    let built = || built.as_ref().context("the build failed");
    steps.require("tests", || {
        built().and_then(|_| cargo("test --locked --workspace --no-fail-fast"))
    });
    steps.require("reference", || reference::check(workspace, built()?));
    steps.require("archive", || {
        dist::run(workspace, built()?, tempfile::tempdir()?.path()).map(drop)
    });
    steps.require("embed", || embed::run(workspace));
    steps.require("demo", || demo::run(workspace, built()?));
    steps.require("clients", || clients::run(built()?, ""));
    steps.attempt("chaos", || chaos::run(built()?, "", chaos::Length::Short, 1));
    steps.attempt("vm", || vm::run(built()?));

    println!("\n{}", steps.summary.join("\n"));
    println!("{:<16}{:>6.1} s", "total", started.elapsed().as_secs_f64());
    ensure!(steps.failed.is_empty(), "failed: {}", steps.failed.join(", "));
    Ok(())
}

#[derive(Default)]
struct Steps {
    summary: Vec<String>,
    failed: Vec<&'static str>,
}

impl Steps {
    fn require(&mut self, name: &'static str, step: impl FnOnce() -> Result<()>) {
        self.attempt(name, || step().map(|()| Outcome::Passed));
    }

    fn attempt(&mut self, name: &'static str, step: impl FnOnce() -> Result<Outcome>) {
        println!("\n== {name}");
        let started = Instant::now();
        let verdict = match step() {
            Ok(Outcome::Passed) => "ok".to_owned(),
            Ok(Outcome::Skipped(why)) => format!("SKIPPED: {why}"),
            Err(error) => {
                self.failed.push(name);
                format!("FAILED: {error:#}")
            }
        };
        let line = format!("{name:<16}{:>6.1} s  {verdict}", started.elapsed().as_secs_f64());
        println!("{line}");
        self.summary.push(line);
    }
}

fn each_program_alone(workspace: &Workspace) -> Result<()> {
    for program in &workspace.programs {
        let (name, features) = (&program.name, program.required_features.join(","));
        ensure!(!features.is_empty(), "`{name}` has no `required-features` in its manifest");
        let only = format!("--bin {name} --no-default-features --features {features}");
        workspace.cargo(&format!("check --locked -p {PROGRAMS_PACKAGE} {only}")).run()?;
    }
    Ok(())
}

/// Uses the database that is on the machine, so that CI reaches nothing but package registries.
fn advisories(workspace: &Workspace) -> Result<Outcome> {
    let cargo_home =
        PathBuf::from(std::env::var_os("CARGO_HOME").context("CARGO_HOME is not set")?);
    let mut databases = cargo_home.join("advisory-dbs").read_dir().into_iter().flatten().flatten();
    if !databases.any(|database| database.path().join("crates").is_dir()) {
        let why = "no advisory database; with a network, `cargo deny fetch db` gets it";
        return Ok(Outcome::Skipped(why.to_owned()));
    }
    workspace.cargo("deny --locked check --disable-fetch advisories").run()?;
    Ok(Outcome::Passed)
}
