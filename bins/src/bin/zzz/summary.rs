//! What to read in the morning.

use bee::terminal::{quote, quote_path};
use bee::units::{format_count, format_duration, plural};
use zzz_core::{Iteration, Outcome, Run, Status, Store, Tokens};

pub fn render(run: &Run, store: &Store) -> String {
    let iterations = store.iterations(&run.id).unwrap_or_default();
    let took = run.ended_at.and_then(|end| end.duration_since(run.started_at).try_into().ok());
    let mut rows = vec![
        ("run", format!("{}, {}", run.id, format_duration(took.unwrap_or_default()))),
        ("iterations", tally(run, &iterations)),
        ("commits", format!("{} on {}", run.commits.len(), run.branch)),
    ];
    rows.extend(run.worktree.iter().map(|path| ("worktree", path.display().to_string())));
    if run.config.push {
        rows.push(match run.commits.len().saturating_sub(run.pushed_commits.len()) {
            0 => ("pushed", plural(run.commits.len(), "commit")),
            behind => (
                "NOT PUSHED",
                format!(
                    "{} of {}; the push failed or was cut off",
                    behind,
                    plural(run.commits.len(), "commit")
                ),
            ),
        });
    }
    let Tokens { input, output, usd } = run.tokens;
    let or_unreported =
        |is_known: bool, text| if is_known { text } else { "not reported".to_owned() };
    rows.push((
        "tokens",
        or_unreported(
            run.tokens.total() > 0,
            format!("{} in, {} out", format_count(input), format_count(output)),
        ),
    ));
    rows.push(("cost", or_unreported(usd > 0.0, dollars(usd))));
    rows.push(("notes", store.notes_path(&run.id).display().to_string()));
    rows.extend(next_steps(run, &iterations));

    let cause = run.stop_cause.as_deref().unwrap_or_default().replace('\n', "\n  ");
    let rows: String =
        rows.iter().map(|(label, value)| format!("  {label:<11} {value}\n")).collect();
    format!("\n{}: {cause}\n\n{rows}", status_word(run.status))
}

fn tally(run: &Run, iterations: &[Iteration]) -> String {
    let kinds = [
        (Outcome::Committed, "committed"),
        (Outcome::Reset, "refused"),
        (Outcome::Failed, "failed"),
        (Outcome::Noop, "without change"),
    ];
    let counts = kinds.into_iter().filter_map(|(outcome, word)| {
        let count = iterations.iter().filter(|iteration| iteration.outcome == outcome).count();
        (count > 0).then(|| format!("{count} {word}"))
    });
    match counts.collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => run.iter_count.to_string(),
        counts => format!("{} ({counts})", run.iter_count),
    }
}

fn next_steps(run: &Run, iterations: &[Iteration]) -> Vec<(&'static str, String)> {
    let mut steps = Vec::new();
    if let Some(first) = run.commits.first() {
        let root = run.main_root.as_ref().unwrap_or(&run.repo_root);
        let is_here = std::env::current_dir().is_ok_and(|dir| dir.starts_with(root));
        let git = if is_here { "git".to_owned() } else { format!("git -C {}", quote_path(root)) };
        let base = run
            .base
            .as_deref()
            .map_or_else(|| format!("{}~", short(first)), |base| short(base).to_owned());
        let range = quote(&format!("{base}..{}", run.branch));
        steps.push(("review", format!("{git} log --stat {range}")));
        steps.push(("", format!("{git} diff {range}")));
    }
    let saved: Vec<_> =
        iterations.iter().filter(|iteration| !iteration.attempts.is_empty()).collect();
    if let Some(last) = saved.last() {
        let of = plural(saved.len(), "iteration");
        steps.push((
            "restore",
            format!("zzz restore {} {}    # set-aside work of {of} is saved", run.id, last.iter),
        ));
    }
    if run.is_unsettled() {
        steps.push((
            "resume",
            format!("zzz resume {}    # unfinished work may still be in the tree", run.id),
        ));
    } else if run.status != Status::Completed {
        steps.push(("resume", format!("zzz resume {}", run.id)));
    }
    steps
}

pub fn status_word(status: Status) -> &'static str {
    match status {
        Status::Running => "running",
        Status::Completed => "completed",
        Status::Failed => "failed",
        Status::Aborted => "aborted",
    }
}

/// The figures that the agent has reported.
pub fn usage(tokens: Tokens) -> impl Iterator<Item = String> {
    let count = (tokens.total() > 0).then(|| format!("{} tokens", format_count(tokens.total())));
    count.into_iter().chain((tokens.usd > 0.0).then(|| dollars(tokens.usd)))
}

fn dollars(usd: f64) -> String {
    if usd < 0.01 { format!("${usd:.4}") } else { format!("${usd:.2}") }
}

pub fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
