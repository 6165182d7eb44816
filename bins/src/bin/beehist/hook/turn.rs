//! What the hooks of one turn tell each other.
//!
//! An agent moves between folders, even within a call, so no workspace's store can hold this.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bee::failure::{Failure, Result};
use bee::hooks::Agent;
use bee::{places, terminal};
use history::{Message, ToolCall};
use serde::{Deserialize, Serialize};

/// A file that no hook has written to for this long belongs to a session that is over.
const KEPT: Duration = Duration::from_secs(24 * 60 * 60);

/// One line of a turn's file.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Note {
    Prompt(String),
    /// The turn has begun in the workspace with this root.
    Entered(PathBuf),
    /// A call has been seen from before, in this workspace or, after a failure, in none.
    Call(String, Option<PathBuf>),
    /// A call has ended.
    Made(ToolCall),
    Reported(String),
}

/// The newest turn of a session. Other hooks of the session wait until it is dropped.
pub struct Turn {
    file: File,
    path: PathBuf,
    /// Every hook of a long turn reads these, so only the lines that it needs are parsed.
    lines: Vec<u8>,
}

impl Turn {
    pub fn open(session: &str) -> Result<Self> {
        let path = file_for(&format!("turn {session}"))?;
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            file.lock()?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            // A full disk may have cut the last line short, which would spoil the next one too.
            if bytes.last().is_some_and(|&last| last != b'\n') {
                bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
                file.set_len(bytes.len() as u64)?;
            }
            Ok((file, bytes))
        };
        let (file, lines) = open().map_err(unwritable(&path))?;
        Ok(Self { file, path, lines })
    }

    /// Starts afresh. Calls of the turn before may still end, so their places are kept once more.
    pub fn begin(mut self, prompt: &str) -> Result<()> {
        let calls = self.notes().rev().take_while(|note| !matches!(note, Note::Prompt(_)));
        let calls: Vec<_> = calls.filter(|note| matches!(note, Note::Call(..))).take(16).collect();
        self.file.set_len(0).map_err(unwritable(&self.path))?;
        calls.into_iter().rev().try_for_each(|call| self.add(call))?;
        self.add(Note::Prompt(prompt.to_owned()))
    }

    /// Calls `begin` with the prompt, unless the turn has been in this workspace before.
    pub fn enter<E: From<Failure>>(
        mut self,
        root: &Path,
        begin: impl FnOnce(&str) -> Result<(), E>,
    ) -> Result<(), E> {
        let entered = Note::Entered(root.to_owned());
        if !self.has(&entered) {
            self.prompt().as_deref().map(begin).transpose()?;
            self.add(entered)?;
        }
        Ok(())
    }

    /// Where the turn has been, and what the hooks have heard of it, up to its `response`.
    pub fn summary(self, response: &str) -> (Vec<PathBuf>, Vec<Message>) {
        let message =
            |role: &str, content| Message { role: role.into(), content, ..Message::default() };
        let (mut roots, mut conversation) = (Vec::new(), Vec::new());
        for note in self.notes() {
            match note {
                Note::Entered(root) => roots.push(root),
                Note::Prompt(prompt) => conversation.push(message("user", prompt)),
                Note::Made(call) => conversation.push(Message {
                    tool_calls: vec![call],
                    ..message("assistant", String::new())
                }),
                Note::Call(..) | Note::Reported(_) => {}
            }
        }
        conversation.push(message("assistant", response.to_owned()));
        (roots, conversation)
    }

    pub fn set_place(mut self, call: &str, root: Option<&Path>) -> Result<()> {
        self.add(Note::Call(call.to_owned(), root.map(Path::to_owned)))
    }

    /// Notes that a call has ended, and gives its place: `None` if it was never announced.
    pub fn end_call(mut self, call: ToolCall) -> Result<Option<Option<PathBuf>>> {
        let place = self.notes().rev().find_map(|note| match note {
            Note::Call(id, root) if id == call.id => Some(root),
            _ => None,
        });
        self.add(Note::Made(call)).map(|()| place)
    }

    /// Whether the user has yet to hear `message` in this turn.
    pub fn is_news(&mut self, message: &str) -> bool {
        let note = Note::Reported(message.to_owned());
        let is_new = !self.has(&note);
        if is_new {
            let _ = self.add(note);
        }
        is_new
    }

    fn notes(&self) -> impl DoubleEndedIterator<Item = Note> {
        self.lines.split(|&byte| byte == b'\n').filter_map(|it| serde_json::from_slice(it).ok())
    }

    fn has(&self, note: &Note) -> bool {
        let line = terminal::json_line(note);
        line.is_ok_and(|line| memchr::memmem::find(&self.lines, line.as_bytes()).is_some())
    }

    fn prompt(&self) -> Option<String> {
        self.notes().find_map(|note| match note {
            Note::Prompt(prompt) => Some(prompt),
            _ => None,
        })
    }

    fn add(&mut self, note: Note) -> Result<()> {
        let line = terminal::json_line(&note)?;
        self.file.write_all(line.as_bytes()).map_err(unwritable(&self.path))?;
        self.lines.extend(line.as_bytes());
        Ok(())
    }
}

/// Who is about to call a tool of the MCP server, which the protocol itself does not tell.
#[derive(Serialize, Deserialize)]
pub struct Caller {
    pub session: String,
    pub folder: PathBuf,
}

impl Caller {
    pub fn announce(&self, agent: Agent, tool: &str, revision: Option<i64>) -> Result<()> {
        let path = Self::file(agent, tool, revision)?;
        fs::write(&path, terminal::json_line(self)?).map_err(unwritable(&path))
    }

    pub fn of(agent: Agent, tool: &str, revision: Option<i64>) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::file(agent, tool, revision).ok()?).ok()?).ok()
    }

    fn file(agent: Agent, tool: &str, revision: Option<i64>) -> Result<PathBuf> {
        file_for(&format!("caller {agent} {tool} {revision:?}"))
    }
}

/// Deletes the files of sessions that are over.
pub fn sweep() {
    let files = folder().ok().and_then(|folder| fs::read_dir(folder).ok());
    for file in files.into_iter().flatten().flatten() {
        let age =
            file.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        if age > Some(KEPT) {
            let _ = fs::remove_file(file.path());
        }
    }
}

/// The format's version is in the name.
fn folder() -> Result<PathBuf> {
    Ok(places::state_dir("beehist")?.join("turns-1"))
}

fn file_for(key: &str) -> Result<PathBuf> {
    let folder = folder()?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(unwritable(&folder))?;
    Ok(folder.join(&blake3::hash(key.as_bytes()).to_hex()[..32]))
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::new(format!("cannot write {}: {error}", path.display()))
}
