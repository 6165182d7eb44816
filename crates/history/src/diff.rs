//! The difference between two states of a file.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, DiffOp};

use crate::store::columns;
use crate::{FileState, Loss, Result, Store};

/// Lines are compared in memory, so larger files are not.
pub(crate) const LIMIT: u64 = 8 << 20;
const CONTEXT: usize = 3;
/// After this long the search for the shortest diff settles for a longer one.
const EFFORT: Duration = Duration::from_secs(1);

/// How two contents differ. A link's content is its target, and a missing file's is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Diff {
    /// In these lines, each run with three lines of context. None if the contents are the same.
    Text(Vec<Hunk>),
    /// One of them is not text.
    Binary,
    /// One of them is over 8 MiB.
    TooLarge,
    /// The store has no copy of one of them.
    Unrecoverable(Loss),
}

/// A run of changed lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    /// The lines that it covers in the old content, counted from 0.
    pub old: Range<usize>,
    /// The lines that it covers in the new content.
    pub new: Range<usize>,
    /// The lines.
    pub lines: Vec<Line>,
}

/// One line of a hunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Which side has it.
    pub kind: LineKind,
    /// Its bytes, with the line ending if it has one.
    pub text: Vec<u8>,
}

/// Which side of a diff has a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    /// Both.
    Context,
    /// The old.
    Removed,
    /// The new.
    Added,
}

/// Whom a diff is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A program: the files' exact bytes.
    Plain,
    /// A terminal: in colour, with the files' control characters escaped.
    Colour,
}

impl Store {
    /// Compares two recorded states, such as the sides of a [`Change`](crate::Change).
    pub fn diff(&self, before: &FileState, after: &FileState) -> Result<Diff> {
        if let Some(loss) = before.loss().or(after.loss()) {
            return Ok(Diff::Unrecoverable(loss));
        }
        if before.content().is_some() && before.content() == after.content() {
            return Ok(Diff::Text(Vec::new()));
        }
        if [before, after]
            .iter()
            .filter_map(|state| state.content())
            .any(|content| content.size > LIMIT)
        {
            return Ok(Diff::TooLarge);
        }
        let bytes = |state: &FileState| match state {
            FileState::File { content, .. } => self.read(*content),
            FileState::Symlink { target } => Ok(columns::bytes(target).to_vec()),
            _ => Ok(Vec::new()),
        };
        Ok(Diff::between(&bytes(before)?, &bytes(after)?))
    }
}

impl Diff {
    /// Compares two contents that are in memory.
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        if is_binary(old) || is_binary(new) {
            return Self::Binary;
        }
        let [old, new] = [old, new].map(split_lines);
        let hunks =
            similar::group_diff_ops(compare(&old, &new), CONTEXT).into_iter().filter_map(|group| {
                let (first, last) = (group.first()?, group.last()?);
                let lines =
                    group.iter().flat_map(|op| op.iter_changes(&old, &new)).map(|line| Line {
                        kind: match line.tag() {
                            ChangeTag::Equal => LineKind::Context,
                            ChangeTag::Delete => LineKind::Removed,
                            ChangeTag::Insert => LineKind::Added,
                        },
                        text: line.value().to_vec(),
                    });
                let old = first.old_range().start..last.old_range().end;
                Some(Hunk {
                    old,
                    new: first.new_range().start..last.new_range().end,
                    lines: lines.collect(),
                })
            });
        Self::Text(hunks.collect())
    }

    /// Writes a unified diff of the file at `path`.
    pub fn write(&self, path: &Path, style: Style, mut out: impl Write) -> io::Result<()> {
        let mut line = |colour: &str, parts: &[&[u8]]| {
            let text = parts.concat();
            if style == Style::Plain {
                return out.write_all(&text).and_then(|()| out.write_all(b"\n"));
            }
            let mut shown = String::new();
            for character in String::from_utf8_lossy(&text).chars() {
                match character.is_control() && character != '\t' {
                    true => shown.extend(character.escape_default()),
                    false => shown.push(character),
                }
            }
            writeln!(out, "\x1b[{colour}m{shown}\x1b[0m")
        };
        line("1", &[b"--- a/", columns::bytes(path)])?;
        line("1", &[b"+++ b/", columns::bytes(path)])?;
        let hunks = match self {
            Self::Text(hunks) => hunks,
            Self::Binary => return line("33", &[b"Binary files differ"]),
            Self::TooLarge => return line("33", &[b"Too large to compare"]),
            Self::Unrecoverable(loss) => {
                return line("33", &[format!("Not recorded: {loss}").as_bytes()]);
            }
        };
        for hunk in hunks {
            line("36", &[hunk.header().as_bytes()])?;
            for Line { kind, text } in &hunk.lines {
                let (colour, sign) = match kind {
                    LineKind::Context => ("0", b" "),
                    LineKind::Removed => ("31", b"-"),
                    LineKind::Added => ("32", b"+"),
                };
                line(colour, &[sign, text.strip_suffix(b"\n").unwrap_or(text)])?;
                if !text.ends_with(b"\n") {
                    line("0", &[br"\ No newline at end of file"])?;
                }
            }
        }
        Ok(())
    }
}

impl Hunk {
    /// The hunk's first line in a unified diff, such as `@@ -1,3 +1,4 @@`.
    pub fn header(&self) -> String {
        let span = |lines: &Range<usize>| {
            format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
        };
        format!("@@ -{} +{} @@", span(&self.old), span(&self.new))
    }
}

pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    bytes.contains(&0)
}

/// As in git, only a line feed ends a line.
pub(crate) fn split_lines(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

pub(crate) fn compare<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + EFFORT))
}
