//! The workspace as cargo describes it, and builds of its programs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::process::{Checked, command};

/// The package that holds every program.
pub const PROGRAMS_PACKAGE: &str = "zzz-tools";

pub struct Workspace {
    pub root: PathBuf,
    pub target: PathBuf,
    pub programs: Vec<Program>,
    /// Read at the start, because a build may replace the running file.
    xtask: PathBuf,
}

pub struct Program {
    pub name: String,
    pub required_features: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Build {
    Debug,
    /// The tests too, so that `cargo test` and the programs share one build of each dependency.
    DebugWithTests,
    Release,
}

/// The executables of a finished build.
pub struct Built {
    pub programs: Vec<PathBuf>,
    pub xtask: PathBuf,
}

impl Built {
    /// Each program's name and executable.
    pub fn named(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.programs.iter().filter_map(|path| Some((path.file_name()?.to_str()?, &**path)))
    }

    pub fn program(&self, name: &str) -> Result<&Path> {
        let found = self.programs.iter().find(|path| path.ends_with(name));
        Ok(found.with_context(|| format!("{PROGRAMS_PACKAGE} has no program `{name}`"))?)
    }
}

impl Workspace {
    pub fn load() -> Result<Self> {
        let metadata = cargo().args(["metadata", "--no-deps", "--format-version=1"]).read()?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let programs = items(&metadata["packages"])
            .filter(|package| package["name"] == PROGRAMS_PACKAGE)
            .flat_map(|package| items(&package["targets"]))
            .filter(|target| target["kind"][0] == "bin")
            .map(|target| {
                Ok(Program {
                    name: text(&target["name"])?,
                    required_features: items(&target["required-features"])
                        .map(text)
                        .collect::<Result<_>>()?,
                })
            })
            .collect::<Result<_>>()?;
        Ok(Self {
            root: text(&metadata["workspace_root"])?.into(),
            target: text(&metadata["target_directory"])?.into(),
            programs,
            xtask: std::env::current_exe()?,
        })
    }

    /// Cargo in the root, with the space-separated `args`.
    pub fn cargo(&self, args: &str) -> Command {
        let mut cargo = cargo();
        cargo.current_dir(&self.root).args(args.split_whitespace());
        cargo
    }

    /// The name and version of each crate that goes into the packages that `selection` picks.
    pub fn linked(&self, selection: &str) -> Result<BTreeSet<(String, String)>> {
        let args = format!("tree --locked --edges normal,no-proc-macro --prefix none {selection}");
        let tree = self.cargo(&args).read()?;
        let crates = tree.lines().filter_map(|line| {
            let mut words = line.split(' ');
            Some((words.next()?.to_owned(), words.next()?.strip_prefix('v')?.to_owned()))
        });
        Ok(crates.collect())
    }

    pub fn build(&self, build: Build) -> Result<Built> {
        let (folder, args) = match build {
            Build::Debug => ("debug", format!("-p {PROGRAMS_PACKAGE}")),
            Build::DebugWithTests => ("debug", "--workspace --all-targets".to_owned()),
            Build::Release => ("release", format!("-p {PROGRAMS_PACKAGE} --release")),
        };
        self.cargo(&format!("build --locked {args}")).run()?;
        let folder = self.target.join(folder);
        Ok(Built {
            programs: self.programs.iter().map(|program| folder.join(&program.name)).collect(),
            xtask: self.xtask.clone(),
        })
    }
}

/// The folder `name` of the user's cache, where downloads outlive a checkout.
pub fn cache(name: &str) -> Result<PathBuf> {
    let dir = std::env::home_dir().context("HOME is not set")?.join(".cache").join(name);
    std::fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
    Ok(dir)
}

/// This machine's target, such as `x86_64-unknown-linux-gnu`.
pub fn host() -> Result<String> {
    command("rustc").arg("--print=host-tuple").read()
}

fn cargo() -> Command {
    let mut cargo = command(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // `cargo run` describes xtask in these, and build scripts that watch them would run again.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    cargo
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> Result<String> {
    Ok(value.as_str().context("unexpected output from `cargo metadata`")?.to_owned())
}
