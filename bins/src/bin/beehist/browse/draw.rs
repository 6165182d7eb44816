//! The browser's screen.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Paragraph};

use super::Browser;
use crate::page::{Tone, wants_colour};
use crate::show;

const KEYS: &str = "q quit  ↑↓ revision  space/b ←→ scroll  u undo  m undo by merging  r redo";

pub(super) fn draw(browser: &mut Browser<'_>, frame: &mut Frame<'_>) {
    let listed = browser.revisions.len().min(usize::from(frame.area().height / 3).max(1));
    let rows = [Constraint::Length(listed as u16), Constraint::Fill(1), Constraint::Length(1)];
    let [list, pane, foot] = Layout::vertical(rows).areas(frame.area());
    draw_list(browser, frame, list);
    draw_pane(browser, frame, pane);
    let keys = match &browser.asked {
        Some((action, request)) => {
            let id = request.revision.map(|id| id.to_string()).unwrap_or_default();
            Line::styled(format!(" {action} revision {id}? y/n"), Style::new().bold().reversed())
        }
        None => Line::styled(KEYS, style(Tone::Faint)),
    };
    frame.render_widget(keys, foot);
}

/// Only the rows in view are made, since there may be thousands.
fn draw_list(browser: &mut Browser<'_>, frame: &mut Frame<'_>, area: Rect) {
    let (chosen, height) = (browser.chosen, usize::from(area.height).max(1));
    let lowest = chosen.min(browser.revisions.len().saturating_sub(height));
    browser.top = browser.top.max((chosen + 1).saturating_sub(height)).min(lowest);
    let revisions = browser.revisions.iter().enumerate().skip(browser.top);
    for ((at, revision), row) in revisions.zip(area.rows()) {
        let style =
            if at == chosen { Style::new().reversed() } else { style(show::tone(revision)) };
        frame.render_widget(Line::styled(show::headline(revision, area.width.into()), style), row);
    }
}

fn draw_pane(browser: &mut Browser<'_>, frame: &mut Frame<'_>, area: Rect) {
    let height = usize::from(area.height.saturating_sub(1));
    browser.page_rows = height.saturating_sub(1).max(1);
    let Some(pane) = &mut browser.pane else { return };
    pane.row = pane.row.min(pane.lines.len().saturating_sub(height));
    let seen = &pane.lines[pane.row..pane.lines.len().min(pane.row + height)];
    let place =
        format!(" lines {}-{} of {} ", pane.row + 1, pane.row + seen.len(), pane.lines.len());
    let rule = Block::new().borders(Borders::TOP).title(Line::from(place).right_aligned());
    let lines = seen.iter().map(|(tone, line)| {
        let part: String =
            line.chars().skip(pane.column).take(2 * usize::from(area.width)).collect();
        Line::styled(part, style(*tone))
    });
    frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()).block(rule), area);
}

fn style(tone: Tone) -> Style {
    let plain = Style::new();
    match tone {
        Tone::Heading => plain.bold(),
        Tone::Faint => plain.dim(),
        Tone::Hunk if wants_colour() => plain.cyan(),
        Tone::Added if wants_colour() => plain.green(),
        Tone::Removed if wants_colour() => plain.red(),
        Tone::Warning if wants_colour() => plain.yellow(),
        _ => plain,
    }
}
