//! The user's commit hooks and signing.

use super::fixture::{BLOCK, FINISH, Night, WORK};
use crate::support::{assert_mentions, cannot_run};

#[test]
fn a_refusing_hook_gets_a_repair_turn() {
    for hook in ["pre-commit", "commit-msg"] {
        let night = Night::new(&[WORK, "touch fix.txt; echo 'DONE: fixed'"]);
        night.git().hook(hook, "[ -e fix.txt ] || { echo 'lint: tabs found'; exit 1; }");
        night.run("").exits(0);

        night.assert_iterations(&["committed"]);
        assert_mentions(&night.prompt(2), &["lint: tabs found"]);
        assert!(night.git().has("file1.txt"));
    }
}

#[test]
fn a_hook_that_always_refuses_loses_nothing() {
    let night = Night::new(&[WORK]);
    night.git().hook("pre-commit", "echo 'lint: tabs found' >&2; exit 1");
    night.run("--max-consecutive-fails 1").exits(1).says(&["tabs found"]);

    night.assert_iterations(&["reset"]);
    assert_eq!(night.turns(), 3);
    assert_mentions(&night.saved(), &["work 1", "work 2", "work 3"]);
}

#[test]
fn no_verify_skips_the_hooks() {
    let night = Night::new(&[FINISH]);
    night.git().hook("pre-commit", "exit 1");
    night.git().hook("commit-msg", "exit 1");
    night.run("--no-verify").exits(0);
    night.assert_iterations(&["committed"]);
}

#[test]
fn hooks_are_found_through_hooks_path() {
    let night = Night::new(&[FINISH]);
    night.script("repo/.husky/commit-msg", r#"echo 'Change-Id: I123' >> "$1""#);
    night.git().sh("git add -A; git commit -qm hooks; git config core.hooksPath .husky");
    night.run("").exits(0);
    assert_mentions(&night.git().sh("git log -1 --format=%B"), &["Change-Id: I123"]);
}

#[test]
fn a_hook_that_hangs_is_ended() {
    let night = Night::new(&[WORK, "touch fix.txt; echo 'DONE: ok'"]);
    night.git().hook("pre-commit", "[ -e fix.txt ] || hang hook");
    night.run("--timeout 2s").exits(0);
    assert!(!night.still_hangs("hook"));
    night.assert_in_order();
    assert_mentions(&night.git().reachable("--all"), &["work 1"]);
}

#[test]
fn a_hook_that_hangs_after_the_commit_does_not_cost_it() {
    let night = Night::new(&[FINISH]);
    night.git().hook("post-commit", "hang hook");
    night.run("--timeout 2s").exits(0);
    assert!(!night.still_hangs("hook"));
    night.assert_iterations(&["committed"]);
    assert_eq!(night.turns(), 1);
}

#[test]
fn no_other_hook_can_block_the_run() {
    let night = Night::new(&[WORK, BLOCK, FINISH]);
    night.git().hook("post-checkout", "hang hook");
    night.run("--timeout 2s").exits(0);
    assert_eq!(night.record().phases(), ["committed", "failed", "committed"]);
    assert!(night.out("hook").is_none() || !night.still_hangs("hook"));
}

#[test]
fn a_checkout_hook_that_hangs_cannot_block_a_new_worktree() {
    let night = Night::new(&[FINISH]);
    night.git().hook("post-checkout", "hang hook");
    night.run("--worktree --timeout 2s");
    assert!(night.out("hook").is_none() || !night.still_hangs("hook"));
}

#[test]
fn what_a_formatting_hook_stages_is_committed() {
    let night = Night::new(&[FINISH]);
    night.git().hook("pre-commit", "echo formatted > last.txt; git add last.txt");
    night.run("").exits(0);
    night.assert_iterations(&["committed"]);
    assert_eq!(night.git().read("last.txt"), "formatted\n");
}

#[test]
fn what_a_hook_leaves_unstaged_is_saved_and_undone() {
    let night = Night::new(&[WORK, FINISH]);
    night.git().hook("pre-commit", "echo litter > hook.log; echo scribble > a.txt");
    night.run("").exits(0);

    night.assert_iterations(&["committed"; 2]);
    assert_eq!(night.git().sh("git diff --name-only main"), "file1.txt\nlast.txt");
    assert_mentions(&night.saved(), &["litter", "scribble"]);
}

#[test]
fn what_a_refusing_hook_leaves_is_not_committed_with_the_repair() {
    let night = Night::new(&[WORK, "touch fix.txt; echo 'DONE: fixed'"]);
    night.git().hook("pre-commit", "[ -e fix.txt ] || { echo litter > hook.log; exit 1; }");
    night.run("").exits(0);
    night.assert_iterations(&["committed"]);
    assert_eq!(night.git().sh("git diff --name-only main"), "file1.txt\nfix.txt");
}

#[test]
fn a_hook_cannot_bring_a_protected_path_into_the_commit() {
    let night = Night::new(&[FINISH]);
    night.git().hook("pre-commit", "echo scribble > a.txt; git add a.txt");
    night.run("--protect a.txt --max-consecutive-fails 1");
    night.assert_in_order();
    assert_eq!(night.git().read("a.txt"), "one\n");
}

#[test]
fn commits_are_unsigned_unless_asked() {
    let night = Night::new(&[WORK, BLOCK, FINISH]);
    night.stand_in("gpg", r#"touch "$OUT/asked"; exit 1"#);
    night.git().sh("git config commit.gpgsign true");
    night.run("").exits(0);

    night.assert_iterations(&["committed", "failed", "committed"]);
    assert_eq!(night.out("asked"), None);
    assert_eq!(night.git().sh("git config commit.gpgsign"), "true");
}

#[test]
fn sign_makes_commits_that_verify() {
    let night = Night::new(&[FINISH]);
    if !night.admit("ssh-keygen") {
        return cannot_run("ssh-keygen is not installed");
    }
    night.git().sh(r#"ssh-keygen -q -t ed25519 -N '' -C '' -f "$OUT/key"
        echo "test@example.com $(cat "$OUT/key.pub")" > "$OUT/signers"
        git config gpg.format ssh
        git config user.signingKey "$OUT/key"
        git config gpg.ssh.allowedSignersFile "$OUT/signers""#);
    night.run("--sign").exits(0);
    night.assert_iterations(&["committed"]);
    night.git().sh("git verify-commit HEAD");
}

#[test]
fn a_signer_that_does_not_work_is_refused_at_the_start() {
    let night = Night::new(&[WORK]);
    night.stand_in("gpg", "echo 'no secret key' >&2; exit 2");
    night.run("--sign").exits(2).says(&["cannot sign", "--sign"]);
    assert_eq!(night.turns(), 0);
}

#[test]
fn a_signer_that_stops_working_costs_no_work_and_makes_no_unsigned_commit() {
    let night = Night::new(&[&format!(r#"touch "$OUT/expired"; {WORK}"#)]);
    night.stand_in(
        "gpg",
        r#"cat > /dev/null; [ -e "$OUT/expired" ] && exit 2
        printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo '-----BEGIN PGP SIGNATURE-----'"#,
    );
    night.run("--sign --max-consecutive-fails 1").exits(1);
    assert!(night.assert_in_order().commits().is_empty());
    assert_mentions(&night.saved(), &["work 1"]);
}
