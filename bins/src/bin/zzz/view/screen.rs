//! What the live view holds, and how it looks.

use std::collections::{BTreeMap, VecDeque};

use bee::terminal::{one_line, safe};
use bee::units::{format_count, format_duration, plural};
use jiff::Timestamp;
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Paragraph};
use unicode_truncate::UnicodeTruncateStr;
use zzz_core::Outcome;

use super::update::between;
use super::{Status, Steer, Update};
use crate::summary::dollars;

const KEPT_LINES: usize = 1000;
const WAXING: [&str; 4] = ["🌒", "🌓", "🌔", "🌓"];
const SNORE: [&str; 4] = ["z", "z z", "z z Z", ""];

#[derive(Default)]
pub struct Screen {
    is_guest: bool,
    has_colour: bool,
    status: Status,
    outcomes: BTreeMap<u32, Outcome>,
    /// Each line, and whether it is zzz's own.
    transcript: VecDeque<(String, bool)>,
    said: VecDeque<String>,
    /// How many lines the transcript is scrolled back.
    back: usize,
    input: String,
    is_stopping: bool,
}

impl Screen {
    pub fn new(is_guest: bool, has_colour: bool) -> Self {
        Self { is_guest, has_colour, ..Self::default() }
    }

    pub fn said(&self) -> impl Iterator<Item = &str> {
        self.said.iter().map(String::as_str)
    }

    pub fn apply(&mut self, update: Update) {
        match update {
            Update::Status(status) => self.status = *status,
            Update::Ended { iter, outcome } => drop(self.outcomes.insert(iter, outcome)),
            Update::Transcript(text) => self.add(&text, false),
            Update::Line(text) => {
                self.add(&text, true);
                self.said.push_back(text);
                self.said.drain(..self.said.len().saturating_sub(KEPT_LINES));
            }
        }
    }

    fn add(&mut self, text: &str, is_own: bool) {
        for line in safe(text).replace('\t', "    ").lines() {
            self.transcript.push_back((line.to_owned(), is_own));
            self.back += usize::from(self.back > 0);
        }
        self.transcript.drain(..self.transcript.len().saturating_sub(KEPT_LINES));
    }

    pub fn paste(&mut self, text: &str) {
        self.input += &safe(&text.replace(['\r', '\n', '\t'], " "));
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Steer> {
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char('c'), true) if self.is_guest => return Some(Steer::Leave),
            (KeyCode::Char('c'), true) => {
                return self.command(if self.is_stopping { "/abort" } else { "/stop" });
            }
            (KeyCode::Char('u'), true) | (KeyCode::Esc, _) => self.input.clear(),
            (KeyCode::Char(typed), false) => self.input.push(typed),
            (KeyCode::Backspace, _) => drop(self.input.pop()),
            (KeyCode::PageUp, _) => {
                self.back = (self.back + 10).min(self.transcript.len().saturating_sub(1))
            }
            (KeyCode::PageDown, _) => self.back = self.back.saturating_sub(10),
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => {
                let line = std::mem::take(&mut self.input);
                return self.command(line.trim());
            }
            _ => {}
        }
        None
    }

    fn command(&mut self, line: &str) -> Option<Steer> {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        let noted = |text: &str| {
            (Some(Steer::Note(text.to_owned())), format!("noted for the next prompt: {text}"))
        };
        let (steer, answer) = match (word.to_lowercase().as_str(), rest.trim()) {
            ("" | "/note", "") => return None,
            ("/note", text) => noted(text),
            ("/stop", "") if self.is_guest => {
                (Some(Steer::Stop), "stopping after this iteration".to_owned())
            }
            ("/stop", "") => (
                Some(Steer::Stop),
                "stopping after this iteration; Ctrl-C again stops now".to_owned(),
            ),
            ("/abort", "") => (Some(Steer::Abort), "stopping now".to_owned()),
            _ if word.starts_with('/') => {
                line.clone_into(&mut self.input);
                (None, "the commands are /note TEXT, /stop and /abort".to_owned())
            }
            _ => noted(line),
        };
        self.is_stopping |= steer == Some(Steer::Stop);
        self.back = 0;
        self.add(&format!("zzz: {answer}"), true);
        steer
    }

    pub fn draw(&self, frame: &mut Frame<'_>, now: Timestamp) {
        let rows = [
            Constraint::Length(4),
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Length(1),
        ];
        let [head, transcript, foot, input] = Layout::vertical(rows).areas(frame.area());
        let (status, width) = (&self.status, usize::from(head.width));
        let beat = now.as_second().rem_euclid(4) as usize;
        let stopping = if self.is_stopping { " · stopping" } else { "" };
        let lines = vec![
            Line::from(one_line(&format!("zzz {} · {}", status.run, status.objective), width))
                .bold(),
            Line::from(self.timeline(width, beat)),
            Line::from(format!(
                "{} · {}{stopping}",
                status.step(now),
                plural(status.commits, "commit")
            )),
            Line::from(meters(status, now)),
        ];
        frame.render_widget(Paragraph::new(lines), head);
        self.draw_transcript(frame, transcript);

        let ctrl_c = if self.is_guest { "leaves" } else { "stops" };
        let help = format!(
            "🐝 {:<5}  /note TEXT · /stop · /abort · PgUp, PgDn · Ctrl-C {ctrl_c}",
            SNORE[beat]
        );
        frame.render_widget(Line::from(help).dim(), foot);
        let (typed, columns) = self.input.unicode_truncate_start(width.saturating_sub(3));
        frame.render_widget(Line::from(format!("> {typed}")), input);
        frame.set_cursor_position((input.x + 2 + columns as u16, input.y));
    }

    fn timeline(&self, width: usize, beat: usize) -> String {
        let moon = |outcome: &Outcome| match outcome {
            Outcome::Committed => "🌕",
            Outcome::Reset => "🌗",
            Outcome::Failed => "🌘",
            Outcome::Noop => "🌑",
        };
        let latest = self
            .outcomes
            .values()
            .skip(self.outcomes.len().saturating_sub((width / 2).saturating_sub(1)));
        latest.map(moon).chain([WAXING[beat]]).collect()
    }

    fn draw_transcript(&self, frame: &mut Frame<'_>, area: Rect) {
        let title = if self.back > 0 { " scrolled back " } else { "" };
        let block = Block::new()
            .borders(Borders::TOP | Borders::BOTTOM)
            .border_style(Style::new().dim())
            .title_bottom(title);
        let inner = block.inner(area);
        let own =
            if self.has_colour { Style::new().fg(Color::Yellow) } else { Style::new().bold() };
        let rows = self.transcript.iter().rev().skip(self.back).flat_map(|(line, is_own)| {
            let style = if *is_own { own } else { Style::new() };
            wrap(line, inner.width.into())
                .into_iter()
                .rev()
                .map(move |row| Line::styled(row, style))
        });
        let mut rows: Vec<_> = rows.take(inner.height.into()).collect();
        rows.reverse();
        frame.render_widget(Paragraph::new(rows).block(block), area);
    }
}

/// Tokens, cost and time, each against its limit.
fn meters(status: &Status, now: Timestamp) -> String {
    let of = |limit: Option<String>| limit.map(|limit| format!(" of {limit}")).unwrap_or_default();
    let time = |until| format_duration(between(status.since, until));
    let tokens = status.tokens;
    let mut meters = Vec::new();
    if tokens.total() > 0 || status.max_tokens.is_some() {
        meters.push(format!(
            "{}{} tokens",
            format_count(tokens.total()),
            of(status.max_tokens.map(format_count))
        ));
    }
    if tokens.usd > 0.0 || status.max_cost.is_some() {
        meters.push(format!("{}{}", dollars(tokens.usd), of(status.max_cost.map(dollars))));
    }
    meters.push(format!("{}{}", time(now), of(status.deadline.map(time))));
    meters.join(" · ")
}

/// Breaks a line into rows, at a space where there is one.
fn wrap(mut line: &str, columns: usize) -> Vec<&str> {
    let mut rows = Vec::new();
    loop {
        let fits = line.unicode_truncate(columns).0;
        if fits.len() == line.len() || fits.is_empty() {
            rows.push(fits);
            return rows;
        }
        let (row, rest) = line.split_at(fits.rfind(' ').map_or(fits.len(), |space| space + 1));
        rows.push(row);
        line = rest;
    }
}

#[cfg(test)]
#[path = "screen_tests.rs"]
mod tests;
