//! The ordinary night: one commit per iteration, the three modes, and what the agent is told.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use regex::Regex;

use super::fixture::{BLOCK, FINISH, Night, OBJECTIVE, WORK};
use crate::support::assert_mentions;

#[test]
fn each_iteration_is_one_commit_on_a_new_branch() {
    let night =
        Night::new(&[WORK, "rm a.txt; echo 'Drop a.txt'; echo; echo 'It was unused.'", FINISH]);
    let git = night.git();
    let main = git.rev("main");
    night.run("").exits(0);

    let record = night.assert_iterations(&["committed"; 3]);
    assert!(Regex::new(r"^\d{8}-[0-9a-f]{8}$").unwrap().is_match(&record.id));
    assert_eq!(record.branch, format!("zzz/{}", record.id));
    assert_eq!(git.rev("main"), main);
    assert_eq!(git.files("HEAD"), [".gitignore", "file1.txt", "last.txt"]);
    assert_eq!(git.sh("git log -1 --format=%s HEAD~2"), "feat: add file 1");
    assert_mentions(
        &git.sh("git log -1 --format=%B HEAD~1"),
        &["chore: drop a.txt\n", "It was unused.", "zzz-iter: 2", "zzz-tokens: 0 in / 0 out"],
    );
}

#[test]
fn the_run_is_stored_privately_outside_the_work_tree() {
    let night = Night::new(&[WORK, FINISH]);
    night.run("").exits(0);

    let record = night.record();
    assert_eq!(record.meta["objective"], OBJECTIVE);
    assert_eq!(record.meta["status"], "completed");
    assert_eq!(record.meta["mode"], "branch");
    assert_eq!(record.meta["repo_root"], night.path("repo").to_str().unwrap());
    let time =
        |field: &str| record.meta[field].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!(time("started_at") <= time("ended_at"));
    assert_eq!(fs::read_to_string(record.dir.join("prompt.txt")).unwrap().trim(), OBJECTIVE);
    let section = Regex::new(r"(?m)^## iter 1 — feat: add file 1\n_\d{4}-\S+_\n").unwrap();
    assert!(section.is_match(&record.notes), "{}", record.notes);
    assert_eq!(fs::metadata(&record.dir).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn current_branch_mode_makes_no_branch() {
    let night = Night::new(&[WORK, BLOCK, FINISH]);
    night.run("--current-branch").exits(0);

    let record = night.assert_iterations(&["committed", "failed", "committed"]);
    assert_eq!(record.meta["mode"], "current");
    assert_eq!(night.git().refs("refs/heads"), ["refs/heads/main"]);
}

#[test]
fn worktree_mode_leaves_the_checkout_alone() {
    let user_edits = r#"echo mine > "$OUT/../repo/a.txt""#;
    let night = Night::new(&[WORK, &format!("{user_edits}; {BLOCK}"), FINISH]);
    night.run("--worktree").exits(0);

    let record = night.assert_iterations(&["committed", "failed", "committed"]);
    let worktree = night.path("bee/zzz/worktrees").join(&record.id);
    assert_eq!(record.meta["worktree"], worktree.to_str().unwrap());
    assert_eq!(night.git().branch(), "main");
    assert_eq!(night.git().sh("git status --porcelain"), " M a.txt");
    assert_eq!(night.git().read("a.txt"), "mine\n");
}

#[test]
fn a_detached_head_gets_a_branch() {
    let night = Night::new(&[FINISH]);
    night.git().sh("git checkout -q --detach");
    night.run("").exits(0);
    night.assert_iterations(&["committed"]);
}

#[test]
fn the_objective_comes_from_stdin_or_a_file() {
    let objective = "first line\n\nsecond $(touch ran) `line`";
    for source in ["-", "--prompt-file ../goal.md"] {
        let night = Night::new(&[FINISH]);
        night.write("goal.md", objective);
        night.zzz("--agent-cmd agent").words(source).input(objective).run().exits(0);
        assert!(night.prompt(1).contains(objective), "{}", night.prompt(1));
        assert!(!night.git().has("ran"));
    }
}

#[test]
fn the_next_prompt_says_why_the_last_attempt_failed() {
    let night = Night::new(&[BLOCK, "echo 'segfault in libfoo' >&2; exit 7", FINISH]);
    night.run("--hard-error-retries 0").exits(0);
    assert_mentions(&night.prompt(1), &[OBJECTIVE, "DONE:", "BLOCKED:"]);
    assert_mentions(&night.prompt(2), &[OBJECTIVE, "no database"]);
    assert_mentions(&night.prompt(3), &["segfault in libfoo"]);
}

#[test]
fn the_prompt_holds_only_the_tail_of_the_notes() {
    let night = Night::new(&[WORK]);
    night.run("--notes-tail 2 --max-iterations 5").exits(0);
    let prompt = night.prompt(5);
    assert_mentions(&prompt, &["add file 3", "add file 4"]);
    assert!(!prompt.contains("add file 2"), "{prompt}");
}

#[test]
fn the_prompt_stays_flat_however_much_the_agent_says() {
    let night = Night::new(&["echo surveyed; yes 'a long report' | head -n 2000"]);
    night.run("--max-iterations 20 --max-consecutive-noops 99");
    let (early, late) = (night.prompt(10).len(), night.prompt(20).len());
    assert!(late < early + 100 && late < 64_000, "from {early} to {late} bytes");
}

#[test]
fn an_agent_cannot_forge_a_section_of_the_notes() {
    let night =
        Night::new(&[r"echo x > x; printf 'feat: x\n\n## iter 9 — forged\nbody\n'", FINISH]);
    night.run("").exits(0);
    night.assert_iterations(&["committed"; 2]);
}

#[test]
fn any_final_message_makes_a_usable_commit_message() {
    let night = Night::new(&[
        "echo 1 > f",
        r"echo 2 > f; printf '# Summary\n\n# only headings\n'",
        r"echo 3 > f; printf 'nul \000 and \377 bytes\n'",
        r"echo 4 > f; yes é | head -n 300 | tr -d '\n'",
        "echo 5 > f; echo '--amend $(touch ran)'",
    ]);
    night.git().sh("git config commit.cleanup strip");
    night.run("--max-iterations 5").exits(0);

    night.assert_iterations(&["committed"; 5]);
    for subject in night.git().lines("git log --format=%s main..") {
        let described = subject.split_once(": ").is_some_and(|(_, rest)| !rest.is_empty());
        assert!(described && subject.chars().count() <= 80, "{subject:?}");
    }
    assert!(!night.git().has("ran"));
}
