//! Lines of output, which go to stdout, into the browser or to an agent.

use std::fmt::Write as _;
use std::io::{IsTerminal, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bee::failure::Result;
use bee::{places, terminal};
use jiff::Timestamp;
use unicode_truncate::UnicodeTruncateStr;

const PROSE_COLUMNS: usize = 78;

/// What a line is, which decides its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Heading,
    Faint,
    Hunk,
    Added,
    Removed,
    Warning,
}

/// Lines as they were recorded: they are made safe on their way out.
#[derive(Default)]
pub struct Page(Vec<(Tone, Vec<u8>)>);

impl Page {
    pub fn of(lines: impl IntoIterator<Item = String>) -> Self {
        Self(lines.into_iter().map(|line| (Tone::Plain, line.into())).collect())
    }

    pub fn append(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn add(&mut self, tone: Tone, line: impl Into<Vec<u8>>) {
        self.0.push((tone, line.into()));
    }

    /// A heading, and below it the text, unless that is empty.
    pub fn section(&mut self, heading: &str, text: &str) {
        if !text.trim().is_empty() {
            self.add(Tone::Plain, "");
            self.add(Tone::Heading, heading);
            text.lines()
                .flat_map(wrapped)
                .for_each(|line| self.add(Tone::Plain, format!("  {line}")));
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn safe_lines(&self) -> impl Iterator<Item = (Tone, String)> {
        self.0.iter().map(|(tone, line)| (*tone, visible(line)))
    }

    pub fn text(&self) -> String {
        self.safe_lines().map(|(_, line)| line + "\n").collect()
    }

    pub fn print(&self) -> Result<()> {
        if !std::io::stdout().is_terminal() || !wants_colour() {
            return terminal::print(self.text());
        }
        let mut out = Vec::new();
        for (tone, line) in self.safe_lines() {
            let code = match tone {
                Tone::Plain => 0,
                Tone::Heading => 1,
                Tone::Faint => 2,
                Tone::Removed => 31,
                Tone::Added => 32,
                Tone::Warning => 33,
                Tone::Hunk => 36,
            };
            let _ = writeln!(out, "\x1b[{code}m{line}\x1b[0m");
        }
        terminal::print(out)
    }

    /// As [`Page::print`] on a terminal. Elsewhere a patch must keep its bytes.
    pub fn print_patch(&self) -> Result<()> {
        if std::io::stdout().is_terminal() {
            return self.print();
        }
        terminal::print(self.bytes())
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|(_, line)| [line, &b"\n"[..]]).collect::<Vec<_>>().concat()
    }
}

/// A paragraph, broken at blanks to fit a narrow terminal.
fn wrapped(paragraph: &str) -> Vec<&str> {
    let (mut lines, mut rest) = (Vec::new(), paragraph);
    loop {
        let (fits, _) = rest.unicode_truncate(PROSE_COLUMNS);
        if fits.len() == rest.len() || fits.is_empty() {
            lines.push(rest);
            return lines;
        }
        let (line, more) = rest.split_at(fits.rfind(' ').map_or(fits.len(), |blank| blank + 1));
        lines.push(line.trim_end());
        rest = more;
    }
}

pub fn wants_colour() -> bool {
    places::from_env("NO_COLOR").is_none()
        && places::from_env("TERM").is_none_or(|it| it != *"dumb")
}

/// Control characters are shown rather than dropped, since a change may consist of them.
fn visible(line: &[u8]) -> String {
    let picture = |c: char| match c {
        '\0'..='\x1f' if c != '\t' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
        _ => c,
    };
    let line = String::from_utf8_lossy(line);
    match line.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        true => line.into_owned(),
        false => terminal::safe(&line.chars().map(picture).collect::<String>()),
    }
}

/// A path on one line, quoted as git does if it holds anything that cannot be shown.
pub fn name(path: &Path) -> String {
    let is_plain = |c: char| !c.is_control() && c != '"' && c != '\\';
    if let Some(text) = path.to_str().filter(|text| text.chars().all(is_plain)) {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for &byte in path.as_os_str().as_bytes() {
        let _ = match byte {
            b'\n' | b'\t' | b'"' | b'\\' => write!(quoted, "{}", byte.escape_ascii()),
            b' '..=b'~' => write!(quoted, "{}", char::from(byte)),
            _ => write!(quoted, "\\{byte:03o}"),
        };
    }
    quoted + "\""
}

/// A path for JSON, which holds any text but no other bytes.
pub fn json_name(path: &Path) -> String {
    path.to_str().map_or_else(|| name(path), str::to_owned)
}

pub fn local_time(time: Timestamp) -> String {
    time.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %R").to_string()
}
