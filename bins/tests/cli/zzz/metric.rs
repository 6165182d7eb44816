//! Keeping only what improves, and preparing a worktree.

use super::fixture::{FINISH, Night, WORK};
use crate::support::assert_mentions;

fn scoring(scores: &[&str]) -> Night {
    let turns: Vec<_> =
        scores.iter().map(|n| format!("echo {n} > score; echo 'perf: try {n}'")).collect();
    let night = Night::new(&turns.iter().map(String::as_str).collect::<Vec<_>>());
    night.git().commit("echo 10 > score");
    night.stand_in(
        "measure",
        r#"touch litter; echo "3 runs, best $(cat score) ms"; echo 'warning 77' >&2"#,
    );
    night
}

#[test]
fn only_real_gains_are_kept_until_the_target() {
    let night = scoring(&["8", "9", "8.0", "7.9", "12", "5"]);
    night
        .run("--metric measure --minimize --min-gain 0.5 --target 5")
        .exits(0)
        .says(&["target", "5, from 10"]);
    let record =
        night.assert_iterations(&["committed", "reset", "reset", "reset", "reset", "committed"]);
    assert_eq!(record.events[3]["score"], 7.9);
    assert_mentions(
        &night.prompt(5),
        &["best so far is 8", "9: perf: try 9", "7.9: perf: try 7.9"],
    );
    assert_eq!(night.git().sh(&format!("git show {}:score", record.attempt("5.2"))), "12");
    assert!(!night.git().files("HEAD").contains(&"litter".to_owned()));
}

#[test]
fn done_is_not_believed_short_of_the_target() {
    let night = scoring(&["11"]);
    night.install_agent("agent", &["echo 11 > score; echo 'DONE: surely'"]);
    night
        .run("--metric measure --maximize --target 20 --max-iterations 2")
        .exits(0)
        .says(&["limit"]);
    night.assert_iterations(&["committed", "noop"]);
}

#[test]
fn no_agent_is_paid_without_a_baseline_or_a_direction() {
    let night = scoring(&["1"]);
    night.run("--metric measure").exits(2).says(&["--minimize"]);
    night.run("--target 3").exits(2).says(&["--metric"]);
    night.run("--metric true --minimize").exits(1).says(&["baseline", "no number"]);
    assert_eq!(night.turns(), 0);
}

#[test]
fn a_worktree_is_set_up_once_and_has_its_submodules() {
    let night = Night::new(&[&format!("cat tool lib/lib.txt >> \"$OUT/seen\"; {WORK}"), FINISH]);
    night.add_submodule();
    night.stand_in("prepare", r#"echo >> "$OUT/setups"; cp "$ZZZ_SOURCE/a.txt" tool"#);
    night.run("--worktree --setup prepare --max-iterations 1").exits(0);
    night.zzz("resume --max-iterations 2").run().exits(0);
    let record = night.assert_iterations(&["committed", "committed"]);
    assert_eq!(
        (night.out("seen").unwrap().as_str(), night.out("setups").unwrap().len()),
        ("one\nlib\n", 1)
    );
    assert!(!night.git().files(&record.branch).contains(&"tool".to_owned()));
}

#[test]
fn worktree_runs_share_a_repository() {
    let night = Night::new(&[FINISH]);
    let agent = r#"echo "$ZZZ_RUN" >> "$ZZZ_RUN"; [ $((ZZZ_ITER % 2)) = 1 ] || echo BLOCKED: no"#;
    let runs = [(); 3].map(|()| {
        night.zzz("--worktree --max-iterations 5 --agent-cmd").args([agent, "work"]).spawn()
    });
    runs.into_iter().for_each(|run| drop(run.finish().exits(0)));
    for dir in night.run_dirs() {
        let id = dir.file_name().unwrap().to_str().unwrap();
        assert_eq!(
            night.git().sh(&format!("git diff --numstat main zzz/{id}")),
            format!("3\t0\t{id}")
        );
    }
}
