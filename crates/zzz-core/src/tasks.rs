//! A checklist that a run works through, one item at a time.

use serde::{Deserialize, Serialize};

/// One objective of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    /// What to do.
    pub text: String,
    /// Where it stands.
    #[serde(flatten)]
    pub state: TaskState,
}

/// Where a task stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", content = "why", rename_all = "snake_case")]
pub enum TaskState {
    /// Not finished.
    Open,
    /// The agent reported DONE.
    Done,
    /// The agent was blocked, or kept failing, for this reason.
    SetAside(String),
}

impl Task {
    /// The unchecked items of a Markdown checklist, in order, each with the lines indented under
    /// it. Code blocks and comments hold none.
    ///
    /// ```
    /// let tasks = zzz_core::Task::from_checklist("- [x] one\n- [ ] two,\n  in full\n1. [ ] three\n");
    /// assert_eq!(tasks.iter().map(|task| &task.text).collect::<Vec<_>>(), ["two,\nin full", "three"]);
    /// ```
    pub fn from_checklist(markdown: &str) -> Vec<Self> {
        let mut tasks: Vec<Self> = Vec::new();
        let mut open_at = None;
        let mut hidden_until: Option<&str> = None;
        for line in markdown.split(['\n', '\r']).map(crate::text::plain) {
            let text = line.trim();
            let indent = line.len() - line.trim_start().len();
            let item = checkbox(text).filter(|_| hidden_until.is_none());
            hidden_until = match hidden_until {
                Some(end) => Some(end).filter(|end| !text.contains(end)),
                None if text.starts_with("<!--") && !text.contains("-->") => Some("-->"),
                None => ["```", "~~~"].into_iter().find(|fence| {
                    text.starts_with(fence) && !text.trim_start_matches(['`', '~']).contains(fence)
                }),
            };
            match (item, tasks.last_mut()) {
                (Some((false, title)), _) if !title.is_empty() => {
                    tasks.push(Self { text: title.to_owned(), state: TaskState::Open });
                    open_at = Some(indent);
                }
                (None, _) if text.is_empty() => {}
                (None, Some(task)) if open_at.is_some_and(|at| indent > at) => {
                    task.text += &format!("\n{text}")
                }
                _ => open_at = None,
            }
        }
        tasks
    }
}

/// Whether a list item's box is ticked, and its text.
fn checkbox(line: &str) -> Option<(bool, &str)> {
    let numbered = || {
        line.strip_prefix(|c: char| c.is_ascii_digit())?
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix(['.', ')'])
    };
    let rest = line.strip_prefix(['-', '*', '+']).or_else(numbered)?;
    let (mark, text) = rest.trim_start().strip_prefix('[')?.split_once(']')?;
    let is_link = text.starts_with(['(', '[']);
    (mark.trim().chars().count() <= 1 && !is_link).then(|| (!mark.trim().is_empty(), text.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_unchecked_items_count() {
        let markdown = "\u{feff}* [ ] a\r\n\r\n\tmore\r\n  - [X] done\r\n    its detail\r\n  - [ ] b\r\nprose\r\n  not b\r\n\
            ```\n- [ ] code\n```\n<!--\n- [ ] hidden\n-->\n- [](link)\n- [ ]\n\x1b[1m10) [] c\n-\u{a0}[\u{a0}] d";
        let texts: Vec<_> =
            Task::from_checklist(markdown).into_iter().map(|task| task.text).collect();
        assert_eq!(texts, ["a\nmore", "b", "c", "d"]);
    }
}
