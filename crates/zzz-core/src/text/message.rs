//! A commit message made from an agent's final message.

use std::fmt;

use super::{Marker, plain, shorten};
use crate::Tokens;

const SUBJECT_CHARS: usize = 70;
const BODY_BYTES: usize = 16 * 1024;
const TYPES: &[&str] =
    &["build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"];

/// A conventional commit message. It displays as git stores it, with the `zzz-` trailers.
#[derive(Clone, Debug, PartialEq)]
pub struct CommitMessage {
    /// At most 70 characters, with a conventional prefix.
    pub subject: String,
    /// The rest of what the agent said.
    pub body: String,
    iter: u32,
    tokens: Tokens,
}

impl CommitMessage {
    /// Takes the subject from the first non-empty line, and adds `chore: ` if it has no prefix.
    ///
    /// ```
    /// use zzz_core::{CommitMessage, Tokens};
    ///
    /// let message = CommitMessage::new("## Tidy the parser\n\nIt had two loops.", 3, Tokens::default());
    /// assert_eq!(message.subject, "chore: Tidy the parser");
    /// assert!(message.to_string().ends_with("zzz-iter: 3\nzzz-tokens: 0 in / 0 out\n"));
    /// ```
    pub fn new(final_message: &str, iter: u32, tokens: Tokens) -> Self {
        let text = plain(final_message);
        let mut lines = text.lines();
        let title = lines.by_ref().map(title_of).find(|title| !title.is_empty());
        let title = title.map_or_else(|| format!("iteration {iter}"), str::to_owned);
        let mut subject = with_prefix(&title);
        let mut body = lines.collect::<Vec<_>>().join("\n");
        if subject.chars().count() > SUBJECT_CHARS {
            let kept: String = subject.chars().take(SUBJECT_CHARS - 1).collect();
            subject = format!("{}…", kept.trim_end());
            body = format!("{title}\n{body}");
        }
        Self { subject, body: shorten(body.trim(), BODY_BYTES), iter, tokens }
    }
}

/// A line without its marker and its Markdown.
fn title_of(line: &str) -> &str {
    let line = match Marker::parse(line) {
        Some(Marker::Done(text) | Marker::Blocked(text)) => text,
        None => line.trim(),
    };
    if line.starts_with("```") {
        return "";
    }
    let line = line.trim_start_matches('#').trim_start();
    let unwrap = |mark| line.strip_prefix(mark)?.strip_suffix(mark).filter(|s| !s.contains(mark));
    ["**", "`"].into_iter().find_map(unwrap).unwrap_or(line)
}

fn with_prefix(title: &str) -> String {
    let (kind, rest) = title.split_at(title.find(['(', '!', ':']).unwrap_or(0));
    let kind = kind.to_ascii_lowercase();
    let after_scope = match rest.strip_prefix('(') {
        Some(scope) => scope.split_once(')').map_or("", |(_, after)| after),
        None => rest,
    };
    if TYPES.contains(&kind.as_str()) && after_scope.trim_start_matches('!').starts_with(':') {
        format!("{kind}{rest}")
    } else {
        format!("chore: {title}")
    }
}

impl fmt::Display for CommitMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.subject)?;
        if !self.body.is_empty() {
            writeln!(f, "{}\n", self.body)?;
        }
        writeln!(f, "zzz-iter: {}", self.iter)?;
        writeln!(f, "zzz-tokens: {} in / {} out", self.tokens.input, self.tokens.output)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subjects() {
        for (text, subject) in [
            ("Fix: a leak", "fix: a leak"),
            ("feat(cli)!: drop -x", "feat(cli)!: drop -x"),
            ("**test: cover it**", "test: cover it"),
            ("```\ndocs: say why\n```", "docs: say why"),
            ("Note: nothing", "chore: Note: nothing"),
            ("fix(it", "chore: fix(it"),
            ("DONE: all green", "chore: all green"),
            ("DONE:\nfix: the last one", "fix: the last one"),
            ("\x1b[31mred\x1b[0m\r\n", "chore: red"),
            (" \n", "chore: iteration 7"),
        ] {
            assert_eq!(CommitMessage::new(text, 7, Tokens::default()).subject, subject);
        }
    }

    #[test]
    fn a_long_first_line_survives_in_the_body() {
        let line = "é".repeat(100);
        let message = CommitMessage::new(&line, 1, Tokens::default());
        assert_eq!(message.subject.chars().count(), 70);
        assert_eq!(message.body, line);
    }
}
