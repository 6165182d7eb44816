//! A run as one self-contained page. It has no script, and its policy allows none.

use bee::terminal::{one_line, safe};
use zzz_core::{Iteration, Outcome, Repository};

use super::plot::{Point, plot};
use super::{Report, outcome_word};
use crate::summary;

const DIFF_BYTES: usize = 200_000;
const ALL_DIFFS_BYTES: usize = 20_000_000;

const HEAD: &str = r#"<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .2rem .6rem; border-bottom: 1px solid #8884 }
th, td:not(:last-child) { white-space: nowrap }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0 1rem } dt { opacity: .7 } dd { margin: 0 }
pre { overflow-x: auto; padding: .6rem; background: #8881; font-size: 13px }
ins { background: #2a43; text-decoration: none } del { background: #e443; text-decoration: none }
nav { display: flex; margin: 1rem 0; height: 1.6rem } nav a { flex-basis: 0; background: currentColor; box-shadow: inset -1px 0 Canvas }
.committed { color: #2a8a4a } .refused { color: #c98a10 } .failed { color: #d04545 } .no { color: #888 }
figure { display: inline-block; width: min(100%, 29rem); margin: 0 1rem 1rem 0 }
circle { fill: currentColor } polyline { fill: none; stroke: #2a8a4a; stroke-width: 2 } line { stroke: #8885 }
text { fill: currentColor; font-size: 12px; text-anchor: end } summary { cursor: pointer }
</style>"#;

pub fn page(report: &Report<'_>) -> String {
    let (run, iterations) = (report.run, &report.iterations);
    let title = escape(&one_line(&run.objective, 200));
    let figure =
        |(label, value): (&str, String)| format!("<dt>{label}</dt><dd>{}</dd>", escape(&value));
    let figures: String = summary::figures(run, iterations).into_iter().map(figure).collect();
    let timeline: String = iterations.iter().map(timeline_step).collect();
    let row = |(at, cells): (usize, Vec<String>)| {
        let tag = if at == 0 { "th" } else { "td" };
        let cells: String =
            cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    };
    let table: String = report.table().into_iter().enumerate().map(row).collect();
    format!(
        "{HEAD}<title>{title}</title>\n<h1>{title}</h1><p><strong>{}</strong></p><dl>{figures}</dl>\n\
         <nav aria-label=\"Timeline\">{timeline}</nav>\n{}<table>{table}</table>\n<h2>Steps</h2>\n{}</html>\n",
        escape(&report.headline()),
        plots(report),
        steps(report),
    )
}

/// As wide as it took long.
fn timeline_step(iteration: &Iteration) -> String {
    let (iter, word, subject) =
        (iteration.iter, outcome_word(iteration.outcome), escape(&iteration.subject));
    let grow = iteration.duration_ms.max(1);
    format!(
        "<a class=\"{word}\" href=\"#i{iter}\" style=\"flex-grow:{grow}\" title=\"{iter}, {word}: {subject}\"></a>"
    )
}

fn plots(report: &Report<'_>) -> String {
    let baseline = report.run.scores.iter().map(|scores| Point {
        iter: 0,
        value: scores.baseline,
        is_kept: true,
    });
    let scored = report.iterations.iter().filter_map(|row| {
        Some(Point {
            iter: row.iter,
            value: row.score?,
            is_kept: row.outcome == Outcome::Committed,
        })
    });
    let spent =
        report.iterations.iter().filter(|_| report.run.tokens.usd > 0.0).scan(0.0, |usd, row| {
            *usd += row.tokens.usd;
            Some(Point { iter: row.iter, value: *usd, is_kept: true })
        });
    plot("Score", &baseline.chain(scored).collect::<Vec<_>>())
        + &plot("Cost so far, in US dollars", &spent.collect::<Vec<_>>())
}

fn steps(report: &Report<'_>) -> String {
    let run = report.run;
    let repo = Repository::discover(run.main_root.as_ref().unwrap_or(&run.repo_root)).ok();
    let commits: Vec<_> =
        report.iterations.iter().filter_map(|row| row.commit.as_deref()).collect();
    let mut patches = repo.iter().flat_map(|repo| repo.patches(&commits, DIFF_BYTES));
    let mut html = String::new();
    for iteration in &report.iterations {
        let body = match &iteration.commit {
            Some(_) if html.len() > ALL_DIFFS_BYTES => {
                "The page has no room for more diffs.".to_owned()
            }
            Some(_) => match patches.next().flatten() {
                Some(patch) => patch.lines().map(diff_line).collect(),
                None => "The repository no longer has this commit.".to_owned(),
            },
            None => escape(iteration.err.as_deref().unwrap_or("Nothing changed.")),
        };
        let (iter, word, subject) =
            (iteration.iter, outcome_word(iteration.outcome), escape(&iteration.subject));
        html += &format!(
            "<details><summary>{iter} <span class=\"{word}\">{word}</span> {subject}</summary><pre id=\"i{iter}\">{body}</pre></details>\n"
        );
    }
    html
}

fn diff_line(line: &str) -> String {
    let tag = match line.as_bytes() {
        [b'+', ..] => "ins",
        [b'-', ..] => "del",
        [b'@' | b'd', ..] => "b",
        _ => return escape(line) + "\n",
    };
    format!("<{tag}>{}</{tag}>\n", escape(line))
}

fn escape(text: &str) -> String {
    safe(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
