//! A report is checked before it is posted to Slack.

use crate::hook::{ToolCall, Verdict};
use crate::markdown;

/// How the name of the tool that posts a report ends.
pub const POST_TOOL: &str = "slack_send_message";
const MOST_FAULTS: usize = 20;
/// In characters. Slack cuts off the rest.
const LONGEST_POST: usize = 40_000;
/// No label or address of a link is longer.
const LONGEST_PART: usize = 2000;

/// Refuses a post that has no `message`, or in which `check` finds faults. Other tools pass.
pub fn check_post(call: &ToolCall, check: impl FnOnce(&str) -> Vec<String>) -> Verdict {
    if !call.tool.ends_with(POST_TOOL) {
        return Verdict::Pass;
    }
    let faults = match call.input.get("message").and_then(|message| message.as_str()) {
        Some(message) if !message.trim().is_empty() => check(message),
        _ => vec!["Put the report's text in `message`.".into()],
    };
    if faults.is_empty() {
        return Verdict::Pass;
    }
    let list = faults.join("\n- ");
    Verdict::Refuse(format!("The report was not posted. Correct it and post again:\n- {list}"))
}

/// The rules for a report: Markdown links, linked issue numbers, and the reader's own time.
#[derive(Clone, Debug)]
pub struct ReportStyle {
    /// The names of the reader's time zone, such as `CEST` and `Europe/Berlin`. The first line must
    /// have one of them.
    pub zone: Vec<String>,
}

impl ReportStyle {
    /// What to fix in `message`, at most 20 things.
    pub fn faults(&self, message: &str) -> Vec<String> {
        if message.chars().count() > LONGEST_POST {
            return vec![format!("Shorten it to {LONGEST_POST} characters.")];
        }
        let mut faults = Vec::new();
        let first = message.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let zone = self.zone.first().map_or("local time", String::as_str);
        if !self.zone.is_empty() && !self.zone.iter().any(|name| has_word(first, name)) {
            faults.push(format!("Name the time zone, {zone}, on the first line."));
        }
        let is_utc = self.zone.iter().any(|name| name == "UTC" || name == "GMT");
        for line in markdown::outside_fences(message) {
            let mut found = Vec::new();
            let text = without_links(&markdown::without_code(line), &mut found);
            let words = text.split_whitespace().filter(|word| !word.contains("://"));
            let words: Vec<_> = words.collect();
            found.extend(words.iter().flat_map(|word| references(word)).map(|(_, number)| {
                format!("Make #{number} a Markdown link: [repo#{number}](its address).")
            }));
            let times = utc_times(&words).filter(|_| !is_utc);
            found.extend(times.map(|time| format!("Give the UTC time {time} in {zone}.")));
            for fault in found {
                if faults.len() < MOST_FAULTS && !faults.contains(&fault) {
                    faults.push(fault);
                }
            }
        }
        faults
    }
}

fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphabetic)
            && !text[at + word.len()..].starts_with(char::is_alphabetic)
    })
}

/// The text before the next `end`, and the text after it.
fn until(text: &str, end: char) -> Option<(&str, &str)> {
    let at = text[..text.floor_char_boundary(LONGEST_PART)].find(end)?;
    Some((&text[..at], &text[at + 1..]))
}

/// The label and address of a link whose `[` came just before `text`, and what follows it.
fn markdown_link(text: &str) -> Option<(&str, &str, &str)> {
    let mut depth = 1;
    let (end, _) = text.bytes().take(LONGEST_PART).enumerate().find(|(_, byte)| {
        depth += i32::from(*byte == b'[') - i32::from(*byte == b']');
        depth == 0
    })?;
    let (address, rest) = until(text[end..].strip_prefix("](")?, ')')?;
    Some((&text[..end], address.split_whitespace().next()?, rest))
}

/// Checks the links of a line, and returns the text around them.
fn without_links(mut line: &str, faults: &mut Vec<String>) -> String {
    let mut text = String::new();
    while let Some(at) = line.find(['[', '<']) {
        text += &line[..at];
        let (opener, rest) = line[at..].split_at(1);
        let slack = || {
            let (inner, rest) = until(rest, '>')?;
            let (address, label) = inner.split_once('|')?;
            (address.contains("://") && !address.contains(' ')).then_some((label, address, rest))
        };
        let link = if opener == "[" { markdown_link(rest) } else { slack() };
        let Some((label, address, rest)) = link else {
            text += opener;
            line = rest;
            continue;
        };
        if opener == "<" {
            faults.push(format!("Write <{address}|{label}> in Markdown: [{label}]({address})."));
        } else if references(label).any(|(repo, number)| !leads_to(address, repo, number)) {
            faults.push(format!("Make the label [{label}] and its address {address} agree."));
        }
        text.push(' ');
        line = rest;
    }
    text + line
}

/// Each `#12` or `owner/repo#12`, as what precedes the sign and the number.
fn references(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('#').filter_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &after[..after.len() - rest.len()];
        let is_other = before.ends_with('&') || rest.starts_with(char::is_alphabetic);
        let repo = before.rsplit(|c: char| !c.is_alphanumeric() && !"-_./".contains(c)).next()?;
        (!number.is_empty() && !is_other).then_some((repo, number))
    })
}

fn leads_to(address: &str, repo: &str, number: &str) -> bool {
    let path = address.trim_matches(['<', '>']).split(['#', '?']).next().unwrap_or_default();
    let (path, repo) = (path.to_lowercase() + "/", repo.trim_matches('_').to_lowercase());
    let has = |part: &str| path.contains(&format!("/{part}/"));
    has(number) && (["", "pr", "mr", "issue"].contains(&repo.as_str()) || has(&repo))
}

/// `14:05 UTC`, `2 pm (GMT)`, `14:05Z` and `2027-01-02T14:05:00+00:00`, but not `14:05 UTC+2`.
fn utc_times<'a>(words: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    let bare = |word: &'a str| word.trim_matches(|c: char| !c.is_alphanumeric());
    let is_clock = |word: &str| {
        let is_hour = |half| word.strip_suffix(half).is_some_and(|h: &str| h.parse::<u8>().is_ok());
        let mut triples = word.as_bytes().windows(3);
        triples.any(|t| t[0].is_ascii_digit() && t[1] == b':' && t[2].is_ascii_digit())
            || ["am", "pm"].into_iter().any(|half| word == half || is_hour(half))
    };
    (0..words.len()).filter_map(move |at| {
        let word = bare(words[at]);
        let lower = word.to_lowercase();
        let clock = ["utc", "gmt", "z", "+00:00"].iter().find_map(|end| lower.strip_suffix(end))?;
        if !clock.is_empty() {
            return is_clock(clock).then(|| word.to_owned());
        }
        let before = bare(words[at.checked_sub(1)?]);
        is_clock(&before.to_lowercase()).then(|| format!("{before} {word}"))
    })
}
