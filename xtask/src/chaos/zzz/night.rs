//! A repository, a state folder and the agent, for one run.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::chaos::{Chaos, processes};
use crate::home::{read, write, write_script};
use crate::process::{Checked, quote};

pub const SECRET: &str = "SECRET";
pub const MODES: [&str; 3] = ["--worktree=false", "--worktree", "--current-branch"];

pub struct Night {
    pub repo: PathBuf,
    pub state: PathBuf,
    /// What the agent and zzz report, away from any fault.
    pub out: PathBuf,
    /// The commit that `main` should be at, unless the run commits to it.
    pub main: String,
    first_turn: u8,
}

/// How a command of zzz ended.
pub struct Ended {
    pub status: ExitStatus,
    pub said: String,
}

impl Ended {
    pub fn exits(&self, codes: &[i32]) -> Result<&Self> {
        let Self { status, said } = self;
        let is_expected = status.code().is_some_and(|code| codes.contains(&code));
        ensure!(is_expected, "expected an exit code of {codes:?}, but got {status}:\n{said}");
        Ok(self)
    }

    pub fn says(&self, words: &str) -> Result<()> {
        let said = &self.said;
        ensure!(said.to_lowercase().contains(words), "expected `{words}` in:\n{said}");
        Ok(())
    }
}

impl Night {
    /// Replaces the last night, with its repository and its state in these folders.
    pub fn new(chaos: &mut Chaos, repo_in: &Path, state_in: &Path) -> Result<Self> {
        let (repo, state, out) =
            (repo_in.join("repo"), state_in.join("bee"), chaos.dir.join("out"));
        for dir in [&repo, &state, &out].into_iter().filter(|dir| dir.exists()) {
            fs::remove_dir_all(dir)?;
        }
        write(&out.join("agent"), include_str!("agent.sh"))?;
        write(&repo.join(".gitignore"), ".env\n")?;
        write(&repo.join(".env"), SECRET)?;
        chaos.home.import(&repo)?;
        let main = chaos.home.git(&repo, &["rev-parse", "main"])?;
        Ok(Self { repo, state, out, main, first_turn: chaos.rng.u8(..12) })
    }

    /// With a hook, zzz commits through `git commit` and not with plumbing.
    pub fn add_hook(&self) -> Result<()> {
        write_script(&self.repo.join(".git/hooks/pre-commit"), "true")
    }

    fn command(&self, chaos: &Chaos, program: &str) -> Command {
        let mut command = chaos.command(&self.repo, program);
        command.env("BEE_HOME", &self.state).env("OUT", &self.out);
        command.env("FIRST_TURN", self.first_turn.to_string());
        command
    }

    pub fn sh(&self, chaos: &Chaos, script: &str) -> Result<String> {
        self.command(chaos, "sh").args(["-ec", script]).read()
    }

    /// Starts `zzz` with these arguments, split at spaces.
    pub fn spawn(&self, chaos: &Chaos, words: &str) -> Result<Child> {
        self.spawn_with(self.command(chaos, "zzz").args(words.split(' ')))
    }

    /// Starts a run that goes on until [`enough`](Self::enough), unless `flags` limit it.
    pub fn start(&self, chaos: &Chaos, flags: &str) -> Result<Child> {
        let mut zzz = self.command(chaos, "zzz");
        for limit in ["ITERATIONS", "CONSECUTIVE_FAILS", "CONSECUTIVE_NOOPS"] {
            zzz.env(format!("ZZZ_MAX_{limit}"), "none");
        }
        let agent = format!("exec sh {}", quote(self.out.join("agent")));
        zzz.args(["--agent-cmd", &agent, "--check", "test ! -e broken", "--retry-backoff", "1ms"]);
        self.spawn_with(zzz.args(flags.split(' ')).arg("keep busy"))
    }

    fn spawn_with(&self, zzz: &mut Command) -> Result<Child> {
        let log = File::create(self.out.join("said"))?;
        Ok(zzz.stdout(log.try_clone()?).stderr(log).spawn()?)
    }

    /// Waits for the command that was started last, which must not hang.
    pub fn wait(&self, mut zzz: Child) -> Result<Ended> {
        let ended = processes::until("zzz to end", || Ok(zzz.try_wait()?.is_some()));
        let said = read(&self.out.join("said"))?;
        ended.with_context(|| said.clone())?;
        Ok(Ended { status: zzz.wait()?, said })
    }

    pub fn zzz(&self, chaos: &Chaos, words: &str) -> Result<Ended> {
        self.wait(self.spawn(chaos, words)?)
    }

    pub fn turns(&self) -> u64 {
        fs::metadata(self.out.join("turns")).map_or(0, |meta| meta.len())
    }

    pub fn until_turn(&self, turn: u64, zzz: &mut Child) -> Result<()> {
        processes::until("a turn", || {
            ensure!(zzz.try_wait()?.is_none(), "zzz ended:\n{}", read(&self.out.join("said"))?);
            Ok(self.turns() >= turn)
        })
    }

    /// From its next turn on, the agent says DONE.
    pub fn enough(&self) -> Result<()> {
        write(&self.out.join("enough"), "")
    }

    /// A finished run with commits and a rolled-back iteration 2, whose base has moved on.
    pub fn finished(mut self, chaos: &Chaos, mode: &str) -> Result<Self> {
        self.first_turn = 11;
        self.wait(self.start(chaos, &format!("{mode} --max-iterations 4"))?)?.exits(&[0])?;
        let move_on = "git switch -q main; echo later > later; git add later; git commit -qm later";
        let back = if mode == "--worktree" { "true" } else { "git switch -q -" };
        self.main = self.sh(chaos, &format!("{move_on}; {back}; git rev-parse main"))?;
        Ok(self)
    }

    /// The run's folder, once it has a record.
    pub fn run_dir(&self) -> Option<PathBuf> {
        let runs = fs::read_dir(self.state.join("zzz/runs")).ok()?;
        runs.flatten().map(|run| run.path()).find(|run| run.join("meta.json").exists())
    }

    pub fn stored(&self, name: &str) -> Result<String> {
        read(&self.run_dir().context("there is no run")?.join(name))
    }

    /// A text field of `meta.json`.
    pub fn field(&self, name: &str) -> Result<String> {
        let meta: Value = serde_json::from_str(&self.stored("meta.json")?)?;
        Ok(meta[name].as_str().with_context(|| format!("the run has no {name}"))?.to_owned())
    }
}
