//! What a case works with: a repository, a scratch user with one agent set up, and the model.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::agent::Agent;
use super::model::Model;
use crate::home::{Home, read, write};

/// The one file that the repository starts with.
pub const README: (&str, &str) = ("README.md", "A project to work on.");

pub struct Scene {
    pub agent: Agent,
    pub model: Model,
    pub home: Home,
    pub repo: PathBuf,
    dir: PathBuf,
}

impl Scene {
    pub fn create(agent: Agent, dir: &Path) -> Result<Self> {
        let model = Model::start()?;
        let mut home = Home::create(dir.join("home"))?;
        std::fs::create_dir(dir.join("tmp"))?;
        home.set("TMPDIR", dir.join("tmp"));
        home.set("SHELL", "/bin/bash");
        // Without a network namespace, this is what keeps a CLI's other traffic on the machine.
        for name in ["HTTPS_PROXY", "HTTP_PROXY"] {
            home.set(name, model.url());
        }
        home.set("NO_PROXY", "127.0.0.1,localhost");
        agent.configure(&mut home, model.url())?;

        let repo = dir.join("repo");
        write(&repo.join(README.0), README.1)?;
        home.import(&repo)?;
        Ok(Self { agent, model, home, repo, dir: dir.to_owned() })
    }

    /// One of our programs, the agent or a system tool, to be run in the repository.
    pub fn command(&self, program: &str) -> Command {
        self.home.command(&self.repo, program)
    }

    pub fn git(&self, args: &[&str]) -> Result<String> {
        self.home.git(&self.repo, args)
    }

    /// How often the agent was started to do work.
    pub fn launches(&self) -> Result<usize> {
        let first_arguments = read(&self.dir.join("launches"))?;
        Ok(first_arguments.lines().filter(|argument| *argument != "--version").count())
    }
}

/// Fails the case unless `what` is as expected.
pub fn same<T: PartialEq + Debug>(what: &str, got: T, expected: T) -> Result<()> {
    ensure!(got == expected, "{what}: got {got:?}, expected {expected:?}");
    Ok(())
}
