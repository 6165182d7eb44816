//! A repository with uncommitted work in it, and what the user and the agent do there.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::{Value, json};

use crate::chaos::Chaos;
use crate::home::write;
use crate::process::Checked;

/// The folder that the agent always deletes.
pub const DOOMED: &str = "doomed";
/// The file with the user's uncommitted work.
pub const NOTES: &str = "notes";
/// Enough for a snapshot to leave some with git.
const SOURCES: usize = 24;

/// Each file and link, with its mode and a hash of its content.
pub type Files = BTreeMap<PathBuf, (u32, u64)>;

pub struct Project {
    pub dir: PathBuf,
    pub state: PathBuf,
}

impl Project {
    pub fn create(chaos: &Chaos, dir: PathBuf, state: PathBuf) -> Result<Self> {
        for n in 0..SOURCES {
            write(&dir.join(format!("src/{n}")), &format!("source {n}\r\n").repeat(300))?;
            write(&dir.join(format!("{DOOMED}/{}/{n}", n % 3)), &format!("{n}\n").repeat(2000))?;
        }
        write(&dir.join(".gitignore"), ".env\n")?;
        chaos.home.import(&dir)?;
        let project = Self { dir, state };
        let uncommitted = format!(
            "echo KEY=1 > .env; chmod 600 .env; ln -s src/0 link; echo file > shape
            head -c 300000 /dev/urandom > {DOOMED}/large"
        );
        project.shell(chaos, &uncommitted)?;
        Ok(project)
    }

    /// A command that changes, adds, moves and deletes files of every kind.
    pub fn mischief(chaos: &mut Chaos) -> String {
        let [edited, moved] = [0, 1].map(|odd| chaos.rng.usize(..SOURCES / 2) * 2 + odd);
        let (word, size) = (chaos.rng.u64(..), chaos.rng.u32(100_000..400_000));
        format!(
            "rm -r {DOOMED} shape; echo {word} | tee -a .env src/{edited} > {NOTES}
            chmod 755 src/{edited}; ln -sf {word} link; mkdir -p shape/new; mv src/{moved} shape/new
            head -c {size} /dev/urandom > shape/noise"
        )
    }

    pub fn shell(&self, chaos: &Chaos, script: &str) -> Result<()> {
        chaos.command(&self.dir, "sh").args(["-ec", script]).run()
    }

    pub fn beehist(&self, chaos: &Chaos, words: &str) -> Command {
        let mut command = chaos.command(&self.dir, "beehist");
        command.env("BEE_HOME", &self.state).args(words.split(' '));
        command
    }

    /// Claude Code's hook for `event`, about a call of `tool` with `input`.
    pub fn hook(&self, chaos: &Chaos, event: &str, tool: &str, input: &Value) -> Result<Command> {
        let event = json!({
            "hook_event_name": event, "session_id": "night", "cwd": self.dir, "prompt": "Tidy up",
            "tool_name": tool, "tool_use_id": "call", "tool_input": input,
        });
        let mut stdin = tempfile::tempfile_in(&chaos.dir)?;
        write!(stdin, "{event}")?;
        stdin.rewind()?;
        let mut command = self.beehist(chaos, "hook --agent claude");
        command.stdin(stdin);
        Ok(command)
    }

    /// Those in `.git` too, which must never change.
    pub fn files(&self) -> Result<Files> {
        let mut files = Files::new();
        self.add_files(Path::new(""), &mut files)?;
        Ok(files)
    }

    fn add_files(&self, folder: &Path, files: &mut Files) -> Result<()> {
        for entry in fs::read_dir(self.dir.join(folder))? {
            let entry = entry?;
            let (path, about) = (folder.join(entry.file_name()), entry.metadata()?);
            let mut hasher = DefaultHasher::new();
            if about.is_dir() {
                self.add_files(&path, files)?;
                continue;
            } else if about.is_symlink() {
                entry.path().read_link()?.hash(&mut hasher);
            } else {
                fs::read(entry.path())?.hash(&mut hasher);
            }
            files.insert(path, (about.mode(), hasher.finish()));
        }
        Ok(())
    }
}
