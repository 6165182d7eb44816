//! A repository with markers in it, and the promises that beewatch makes about them.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::chaos::Chaos;
use crate::chaos::processes::until;
use crate::home::{read, write};
use crate::process::Checked;

/// One is swapped for a copy. The other has a hard link, so it is written in place.
const FILES: [&str; 2] = ["plain.py", "linked.py"];
const MARKERS_IN_EACH: usize = 2;
const THEIRS: &str = "# theirs ai!\n";
const MODE: u32 = 0o751;
/// Notes the request, and waits while the trial has the gate shut.
const AGENT: &str = r#"echo "$BEEWATCH_TEXT" >> "$TRIAL/ran"
while [ -e "$TRIAL/gate" ]; do sleep 0.01; done
echo "did $BEEWATCH_TEXT""#;

pub struct Hive {
    repo: PathBuf,
    state: PathBuf,
    /// The trial's own files, on a disk that never fails.
    notes: PathBuf,
    round: usize,
    /// What follows the markers in each file. Every line differs, so that no shift goes unseen.
    tail: String,
}

impl Hive {
    pub fn new(chaos: &Chaos, folder: PathBuf, state: PathBuf) -> Result<Self> {
        let repo = folder.join("repo");
        write(&repo.join("theirs.py"), THEIRS)?;
        FILES.iter().try_for_each(|file| write(&repo.join(file), ""))?;
        chaos.home.import(&repo)?;
        fs::hard_link(repo.join(FILES[1]), folder.join("link"))?;
        Ok(Self { repo, state, notes: chaos.dir.clone(), round: 0, tail: String::new() })
    }

    /// Starts a round, with new markers above about this many bytes of code.
    pub fn plant(&mut self, bytes: usize) -> Result<()> {
        self.round += 1;
        self.tail = (0..bytes / 100).map(|n| format!("# {n:097}\n")).collect();
        for file in FILES {
            let path = self.repo.join(file);
            let head: String = self.lines(file).map(|(_, marked, _)| marked).collect();
            write(&path, &(head + &self.tail))?;
            fs::set_permissions(path, fs::Permissions::from_mode(MODE))?;
        }
        write(&self.notes.join("ran"), "")
    }

    /// Each marker's words, and its line with it and without it.
    fn lines(&self, file: &str) -> impl Iterator<Item = (String, String, String)> {
        (0..MARKERS_IN_EACH).map(move |n| {
            let words = format!("task {n} of {file} in round {}", self.round);
            (words.clone(), format!("v{n} = {n}  # {words} ai!\n"), format!("v{n} = {n}\n"))
        })
    }

    pub fn beewatch(&self, chaos: &Chaos, words: &str) -> Command {
        let mut command = chaos.command(&self.repo, "beewatch");
        command.args(words.split_whitespace()).env("BEE_HOME", &self.state);
        command.env("BEEWATCH_EXEC", AGENT).env("TRIAL", &self.notes);
        command
    }

    pub fn start(&self, chaos: &Chaos, words: &str) -> Result<Child> {
        let said = File::create(self.notes.join("said"))?;
        Ok(self.beewatch(chaos, words).stdout(said.try_clone()?).stderr(said).spawn()?)
    }

    /// Waits for its end, and tells whether it succeeded.
    pub fn finish(&self, mut watcher: Child) -> Result<bool> {
        until("beewatch to end", || Ok(watcher.try_wait()?.is_some()))?;
        let status = watcher.wait()?;
        ensure!(matches!(status.code(), Some(0 | 1)), "{status}: {}", self.said()?);
        Ok(status.success())
    }

    /// What the last watcher has printed.
    pub fn said(&self) -> Result<String> {
        read(&self.notes.join("said"))
    }

    /// The words of each request that has reached the agent in this round.
    pub fn ran(&self) -> Result<Vec<String>> {
        Ok(read(&self.notes.join("ran"))?.lines().map(String::from).collect())
    }

    pub fn set_gate(&self, is_shut: bool) -> Result<()> {
        let gate = self.notes.join("gate");
        Ok(if is_shut { fs::write(gate, "") } else { fs::remove_file(gate) }?)
    }

    /// It changes as a write in place begins.
    pub fn linked_file_time(&self) -> Result<SystemTime> {
        Ok(self.repo.join(FILES[1]).metadata()?.modified()?)
    }

    /// The names in the ledger's folder that end so.
    pub fn stored(&self, extension: &str) -> usize {
        let entries = fs::read_dir(self.state.join("beewatch/ledger")).into_iter().flatten();
        entries
            .flatten()
            .filter(|it| it.path().extension().is_some_and(|it| it == extension))
            .count()
    }

    /// Checks that each file is as planted but for markers that have run. Returns those left.
    pub fn check_files(&self) -> Result<Vec<String>> {
        let (ran, mut left) = (self.ran()?, Vec::new());
        for file in FILES {
            let path = self.repo.join(file);
            let content = read(&path)?;
            let mut rest = content.as_str();
            for (words, marked, cleared) in self.lines(file) {
                let runs = ran.iter().filter(|it| **it == words).count();
                ensure!(runs <= 1, "`{words}` ran {runs} times");
                if let Some(after) = rest.strip_prefix(&marked) {
                    left.push(words);
                    rest = after;
                } else {
                    rest = rest.strip_prefix(&cleared).context(format!("{file} is damaged"))?;
                    ensure!(runs == 1, "`{words}` was cleared and never ran");
                }
            }
            ensure!(rest == self.tail, "{file} is damaged below its markers");
            let meta = path.metadata()?;
            ensure!(meta.mode() & 0o7777 == MODE, "{file} has lost its mode");
            ensure!(meta.nlink() == 1 + u64::from(file == FILES[1]), "{file} has lost its link");
        }
        ensure!(!ran.contains(&"theirs".into()), "a marker from git ran");
        ensure!(read(&self.repo.join("theirs.py"))? == THEIRS, "a held marker was cleared");
        Ok(left)
    }

    /// Lets a watcher finish the round, and checks that every marker has been cleared, or is listed
    /// and logged as failed. Returns how many failed.
    pub fn check_recovery(&self, chaos: &Chaos) -> Result<usize> {
        ensure!(self.finish(self.start(chaos, "--once")?)?, "no recovery: {}", self.said()?);
        let left = self.check_files()?;
        let (listed, logged) = (self.rows(chaos, "scan --json")?, self.rows(chaos, "log --json")?);
        for (words, ..) in FILES.iter().flat_map(|file| self.lines(file)) {
            let field = |rows: &[Value], name: &str| {
                rows.iter().find(|row| row["text"] == *words).map(|row| row[name].clone())
            };
            let (status, outcome) = (field(&listed, "status"), field(&logged, "outcome"));
            let is_failure =
                outcome.as_ref().is_some_and(|it| it == "failed" || it == "interrupted");
            match (left.contains(&words), &status) {
                (true, Some(status)) if status == "failed" && is_failure => {}
                (false, None) if !is_failure => {}
                _ => bail!("`{words}` is listed as {status:?} and logged as {outcome:?}"),
            }
        }
        let strays = chaos.home.git(&self.repo, &["ls-files", "--others"])?;
        ensure!(strays.is_empty(), "left in the tree: {strays}");
        ensure!(self.stored("undo") == 0, "a journal is left");
        Ok(left.len())
    }

    fn rows(&self, chaos: &Chaos, words: &str) -> Result<Vec<Value>> {
        let output = self.beewatch(chaos, words).read()?;
        output.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    }
}
