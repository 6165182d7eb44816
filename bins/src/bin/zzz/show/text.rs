//! A run for the terminal, and as the body of a pull request.

use bee::terminal::one_line;
use zzz_core::Store;

use super::Report;
use crate::summary;

/// A reason is cut to this many lines; `--html` and `--json` have all of it.
const REASON_LINES: usize = 8;
/// A pull request's body may have 65,536 characters.
const LISTED_IN_MARKDOWN: usize = 25_000;

pub fn terminal(report: &Report<'_>, store: &Store) -> String {
    let table = report.table();
    let mut text = format!("{}\n\n{}\n\n", one_line(&report.run.objective, 200), report.headline());
    let width = |at: usize| table.iter().map(|row| row[at].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..table.first().map_or(0, Vec::len)).map(width).collect();
    for row in &table {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:<width$}")).collect();
        text += &format!("{}\n", cells.trim_end());
    }
    for (heading, reason) in report.failures() {
        text += &format!("\n{heading}:\n{}", indented(reason));
    }
    text + "\n" + &summary::details(report.run, store, &report.iterations)
}

pub fn markdown(report: &Report<'_>) -> String {
    let mut text =
        format!("## {}\n\n{}\n\n", inline(&report.run.objective), inline(&report.headline()));
    for (label, value) in summary::figures(report.run, &report.iterations) {
        text += &format!("- **{label}:** {}\n", inline(&value));
    }
    let row = |(at, row): (usize, Vec<String>)| {
        let cells: Vec<_> = row.iter().map(|cell| inline(cell)).collect();
        let rule =
            if at == 0 { format!("{}|\n", "| --- ".repeat(cells.len())) } else { String::new() };
        format!("| {} |\n{rule}", cells.join(" | "))
    };
    text += &format!("\n{}", within_budget(report.table().into_iter().enumerate().map(row)));
    let failure = |(heading, reason): (String, &str)| {
        format!("\n{}:\n\n{}", inline(&heading), indented(reason))
    };
    match within_budget(report.failures().map(failure)) {
        none if none.is_empty() => text,
        failures => format!("{text}\n### Rolled back\n{failures}"),
    }
}

fn within_budget(mut parts: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    while text.len() < LISTED_IN_MARKDOWN
        && let Some(part) = parts.next()
    {
        text += &part;
    }
    match parts.count() {
        0 => text,
        more => format!("{text}\n{more} more are left out.\n"),
    }
}

/// In Markdown too, indented lines are shown as they are.
fn indented(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim().is_empty()).take(REASON_LINES);
    lines.map(|line| format!("    {line:.200}\n")).collect()
}

/// Text that Markdown shows as it is, and that mentions nobody and closes no issue.
fn inline(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{c}"),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '@' | '#' => format!("{c}&#8203;"),
        _ => c.to_string(),
    };
    one_line(text, 300).chars().map(escape).collect()
}
