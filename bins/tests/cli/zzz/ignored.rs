//! A file that was ever ignored is never committed, saved to a ref or deleted.

use super::fixture::{BLOCK, FINISH, Night};

/// Does `mischief` in an iteration that succeeds and in one that fails, each followed by more of
/// both, and asserts that the `ignored` files stay in place and out of every ref.
#[track_caller]
fn assert_safe(setup: &str, mischief: &str, ignored: &[&str]) {
    for ending in ["echo 'feat: x'", "echo 'BLOCKED: x'"] {
        let turn = format!("{{ {mischief}\n}} >&2; echo x > x; {ending}");
        let night = Night::new(&[&turn, BLOCK, FINISH]);
        let git = night.git();
        git.sh(setup);
        night.run("").exits(0);

        night.assert_in_order();
        assert!(!git.reachable("--all").contains("SECRET"), "in a ref after `{ending}`");
        for path in ignored {
            assert_eq!(git.read(path), "SECRET\n", "after `{ending}`");
        }
    }
}

const SECRETS: &str = "mkdir -p build/deep; echo SECRET > .env; echo SECRET > build/deep/out";
const PATHS: &[&str] = &[".env", "build/deep/out"];

#[test]
fn when_the_agent_empties_gitignore() {
    assert_safe(SECRETS, ": > .gitignore", PATHS);
}

#[test]
fn when_the_agent_stages_it() {
    assert_safe(SECRETS, "git add -f .env build", PATHS);
}

#[test]
fn when_the_agent_commits_it() {
    assert_safe(SECRETS, "rm .gitignore; git add -A; git commit -m own", PATHS);
}

#[test]
fn when_only_an_earlier_commit_of_the_agent_holds_it() {
    let mischief = "git add -f .env; git commit -m own; git rm --cached .env; git commit -m oops";
    assert_safe(SECRETS, mischief, PATHS);
}

#[test]
fn when_it_is_made_and_unignored_in_one_turn() {
    assert_safe("", &format!("{SECRETS}; : > .gitignore"), PATHS);
}

#[test]
fn when_it_is_made_and_staged_in_one_turn() {
    assert_safe("", &format!("{SECRETS}; git add -f .env build; git commit -m own"), PATHS);
}

#[test]
fn when_the_rule_that_ignores_it_is_rolled_back() {
    assert_safe("", "echo '*.key' >> .gitignore; echo SECRET > 'my [1].key'", &["my [1].key"]);
}

#[test]
fn when_it_is_in_a_new_folder_that_is_rolled_back() {
    assert_safe("", "mkdir app; echo code > app/main.c; echo SECRET > app/.env", &["app/.env"]);
}

#[test]
fn when_its_folder_ignores_itself() {
    let setup = "mkdir .venv; echo '*' > .venv/.gitignore; echo SECRET > .venv/key";
    assert_safe(setup, "rm .venv/.gitignore", &[".venv/key"]);
}

#[test]
fn when_the_agent_drops_the_rules_outside_the_tree() {
    let setup = r#"echo SECRET > local; echo local >> .git/info/exclude
        echo SECRET > global; echo global > "$HOME/ignore"
        git config core.excludesFile "$HOME/ignore""#;
    let mischief = ": > .git/info/exclude; git config --unset core.excludesFile";
    assert_safe(setup, mischief, &["local", "global"]);
}

#[test]
fn when_it_is_in_a_folder_that_replaces_a_tracked_file() {
    let night = Night::new(&["rm a.txt; mkdir a.txt; echo SECRET > a.txt/.env; echo BLOCKED: x"]);
    night.run("--max-iterations 1").exits(1);
    assert!(!night.git().reachable("--all").contains("SECRET"));
    night.git().sh(r#"grep -rq SECRET a.txt "$BEE_HOME""#);
}

#[test]
fn when_a_hook_stages_it() {
    let night = Night::new(&[FINISH]);
    night.git().sh(SECRETS);
    night.git().hook("pre-commit", "git add -f .env");
    night.run("--max-consecutive-fails 1");
    night.assert_in_order();
    assert!(!night.git().reachable("--all").contains("SECRET"));
    assert_eq!(night.git().read(".env"), "SECRET\n");
}

#[test]
fn when_it_is_inside_a_submodule() {
    let night = Night::new(&["cd lib; : > .gitignore; git add -A; echo BLOCKED: x", FINISH]);
    let lib = night.add_submodule();
    lib.sh("echo SECRET > .env");
    night.run("").exits(0);
    assert!(!lib.reachable("--all").contains("SECRET"));
    assert_eq!(lib.read(".env"), "SECRET\n");
}

#[test]
fn when_the_run_is_killed_in_between() {
    let night = Night::new(&[": > .gitignore; git add -A; git commit -qm own; hang agent", FINISH]);
    night.git().sh(SECRETS);
    drop(night.spawn_until(night.start(""), "agent"));
    night.zzz("resume").run().exits(0);
    assert!(!night.git().reachable("--all").contains("SECRET"));
    assert_eq!(night.git().read(".env"), "SECRET\n");
}

#[test]
fn the_user_is_told_when_git_no_longer_ignores_it() {
    let night = Night::new(&[": > .gitignore; echo 'DONE: tidied'"]);
    night.git().sh(SECRETS);
    night.run("").exits(0).says(&[".env", "info/exclude"]);
    night.git().sh("git check-ignore .env");
}

#[test]
fn a_tracked_file_that_matches_a_rule_is_ordinary_work() {
    let night = Night::new(&["echo two > build/keep; echo 'DONE: ok'"]);
    night.git().commit("mkdir build; echo one > build/keep; git add -f build/keep");
    night.run("").exits(0);
    night.assert_iterations(&["committed"]);
    assert_eq!(night.git().sh("git show HEAD:build/keep"), "two");
}

#[test]
fn the_agent_can_stop_tracking_a_file() {
    let night = Night::new(&[
        "git rm -q --cached a.txt; echo a.txt >> .gitignore; echo 'chore: untrack a.txt'",
        "echo SECRET > a.txt; echo x > x; echo 'DONE: ok'",
    ]);
    night.run("").exits(0);
    assert_eq!(night.git().files("HEAD"), [".gitignore", "x"]);
    assert_eq!(night.git().read("a.txt"), "SECRET\n");
}

#[test]
fn a_catch_all_rule_that_is_rolled_back_hides_no_later_work() {
    for setup in
        ["true", "git rm -q .gitignore; git commit -qm none; echo .env > .git/info/exclude"]
    {
        let night = Night::new(&[
            "echo '*' > .gitignore; mkdir app; echo SECRET > app/first; echo BLOCKED: x",
            "mkdir -p app; echo code > app/main.c; echo 'DONE: ok'",
        ]);
        let git = night.git();
        git.sh(&format!("{setup}; echo SECRET > .env"));
        git.sh("mkdir .venv; echo '*' > .venv/.gitignore; echo SECRET > .venv/key");
        night.run("").exits(0);

        night.assert_iterations(&["failed", "committed"]);
        assert_eq!(git.sh("git show HEAD:app/main.c"), "code");
        assert!(!git.reachable("--all").contains("SECRET"));
        assert!(git.has(".env") && git.has(".venv/key") && !git.has("app/first"));
        night.restore("1").exits(0);
        assert_eq!(git.read("app/first"), "SECRET\n");
    }
}

#[test]
fn what_a_committed_catch_all_rule_hides_stays_in_place() {
    for hook in ["pre-commit", "unused"] {
        let turn =
            "printf '*\\n!*.txt\\n' > .gitignore; echo SECRET > key; echo 'chore: allow-list'";
        let night = Night::new(&[turn, ": > .gitignore; echo BLOCKED: x", FINISH]);
        night.git().hook(hook, "true");
        night.run("").exits(0);
        assert!(!night.git().reachable("--all").contains("SECRET"));
        assert_eq!(night.git().read("key"), "SECRET\n");
    }
}
