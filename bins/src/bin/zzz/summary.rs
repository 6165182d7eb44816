//! What to read in the morning.

use bee::terminal::{one_line, quote, quote_path};
use bee::units::{format_count, format_duration, plural};
use zzz_core::{Iteration, Mode, Outcome, Run, Status, Store, TaskState, Tokens};

pub fn render(run: &Run, store: &Store) -> String {
    let iterations = store.iterations(&run.id).unwrap_or_default();
    format!("\n{}\n\n{}", headline(run, false), details(run, store, &iterations))
}

/// The outcome, and why.
pub fn headline(run: &Run, is_live: bool) -> String {
    let cause = run.stop_cause.as_ref().map(|cause| format!(": {}", cause.replace('\n', "\n  ")));
    format!("{}{}", status_word(run.status, is_live), cause.unwrap_or_default())
}

pub fn details(run: &Run, store: &Store, iterations: &[Iteration]) -> String {
    let mut rows = figures(run, iterations);
    rows.extend(run.worktree.iter().map(|path| ("worktree", path.display().to_string())));
    rows.push(("notes", store.notes_path(&run.id).display().to_string()));
    let waiting = store.waiting_notes(&run.id).unwrap_or_default();
    rows.extend(waiting.iter().map(|note| ("unread note", one_line(note, 200))));
    rows.extend(next_steps(
        run,
        iterations,
        run.status == Status::Running && store.is_live(&run.id),
    ));
    rows.iter().map(|(label, value)| format!("  {label:<11} {value}\n")).collect()
}

/// What holds of a run wherever it is read.
pub fn figures(run: &Run, iterations: &[Iteration]) -> Vec<(&'static str, String)> {
    let end = run.ended_at.or(iterations.last().map(|last| last.time));
    let took = end.and_then(|end| end.duration_since(run.started_at).try_into().ok());
    let mut rows = vec![
        ("run", format!("{}, {}", run.id, format_duration(took.unwrap_or_default()))),
        ("iterations", tally(run, iterations)),
        ("commits", format!("{} on {}", run.commits.len(), run.branch)),
    ];
    rows.extend(
        run.scores
            .iter()
            .map(|scores| ("score", format!("{}, from {}", scores.best, scores.baseline))),
    );
    rows.extend(run.tasks.iter().map(|task| {
        let text = one_line(&task.text, 100);
        match &task.state {
            TaskState::Open => ("task open", text),
            TaskState::Done => ("task done", text),
            TaskState::SetAside(why) => ("set aside", format!("{text} ({})", one_line(why, 150))),
        }
    }));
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
    rows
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

fn next_steps(run: &Run, iterations: &[Iteration], is_live: bool) -> Vec<(&'static str, String)> {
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
        steps.push(("", format!("zzz show {}", run.id)));
        if run.mode != Mode::Current && run.base_branch.is_some() && !run.is_unsettled() {
            steps.push(("land", format!("zzz land {}", run.id)));
        }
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
    if is_live {
        steps.push(("watch", format!("zzz attach {}", run.id)));
    } else if run.is_unsettled() {
        steps.push((
            "resume",
            format!("zzz resume {}    # unfinished work may still be in the tree", run.id),
        ));
    } else if run.status != Status::Completed {
        steps.push(("resume", format!("zzz resume {}", run.id)));
    }
    steps
}

pub fn status_word(status: Status, is_live: bool) -> &'static str {
    match status {
        Status::Running if is_live => "running",
        Status::Running => "crashed",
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

pub fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.01 { format!("${usd:.4}") } else { format!("${usd:.2}") }
}

pub fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
