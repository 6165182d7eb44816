//! After `kill -9` at any point, `zzz resume` carries on with nothing lost.

use std::time::Duration;

use rustix::process::Signal;

use super::fixture::{FINISH, HANG, Night, WORK};
use crate::support::{Running, assert_mentions, wait_until};

const ENDLESS: &str = "--max-iterations 1000 --max-consecutive-fails 1000";

/// Works, commits or gives up by turns, and logs each piece of work once it is on disk.
const BUSY: &str = r#"
    [ -e "$OUT/enough" ] && { echo 'DONE: enough'; exit; }
    echo "piece $TURN." > "file$TURN.txt" && echo "piece $TURN." >> "$OUT/pieces"
    case $((TURN % 4)) in
        0) echo 'BLOCKED: stuck' ;;
        1) git add -A; git commit -qm own; echo 'feat: own' ;;
        *) echo 'feat: more' ;;
    esac"#;

fn kill(running: Running) {
    running.signal(Signal::KILL);
    assert_eq!(running.finish().code, None);
}

#[track_caller]
fn finish_and_audit(night: &Night) {
    night.release("enough");
    night.zzz("resume").run().exits(0);
    assert_eq!(night.assert_in_order().meta["status"], "completed");
    let kept = night.git().reachable("--all");
    for piece in night.out("pieces").unwrap().lines() {
        assert!(kept.contains(piece), "{piece:?} is lost");
    }
    night.git().sh("git fsck --no-dangling");
}

#[test]
fn resume_saves_the_half_done_tree_and_says_so() {
    let night = Night::new(&[WORK, &format!("hang child & await child; {HANG}"), FINISH]);
    kill(night.spawn_until(night.start(""), "agent"));
    night.zzz("resume").run().exits(0).says(&["half-done", "saved", "zzz restore"]);

    assert!(!night.still_hangs("agent") && !night.still_hangs("child"));
    night.assert_iterations(&["committed", "failed", "committed"]);
    night.restore("2").exits(0);
    assert_eq!(night.git().read("draft.txt"), "draft\n");
}

#[test]
fn the_agent_does_not_work_on_once_zzz_is_dead() {
    let night = Night::new(&[HANG]);
    kill(night.spawn_until(night.start(""), "agent"));
    night.wait_for_end_of("agent");
}

#[test]
fn resume_ends_an_agent_whose_keeper_died_too() {
    let night = Night::new(&[HANG, FINISH]);
    let agent = r#"[ -e "$OUT/keeper" ] || echo $PPID > "$OUT/keeper"; exec agent"#;
    let running = night.spawn_until(night.zzz("--agent-cmd").args([agent, "add tests"]), "agent");
    running.signal(Signal::STOP);
    night.git().sh(r#"kill -9 "$(cat "$OUT/keeper")""#);
    kill(running);

    night.zzz("resume").run().exits(0);
    assert!(!night.still_hangs("agent"));
    night.assert_iterations(&["failed", "committed"]);
}

#[test]
fn a_commit_made_just_before_the_kill_is_kept_and_recorded() {
    let night = Night::new(&[WORK, FINISH]);
    night.git().hook("post-commit", "[ -e last.txt ] || hang hook");
    kill(night.spawn_until(night.start(""), "hook"));
    night.zzz("resume").run().exits(0);
    night.assert_iterations(&["committed"; 2]);
}

#[test]
fn a_commit_by_the_user_after_the_kill_is_not_lost() {
    let night = Night::new(&[WORK, HANG, FINISH]);
    kill(night.spawn_until(night.start(""), "agent"));
    night.git().commit("echo 'by hand' > mine.txt");
    night.zzz("resume").run().exits(0);
    assert_mentions(&night.git().reachable("--all"), &["by hand", "draft"]);
}

#[test]
fn a_killed_run_is_not_listed_as_running() {
    let night = Night::new(&[HANG]);
    let running = night.spawn_until(night.start(""), "agent");
    night.zzz("list").run().exits(0).says(&["running"]);
    kill(running);
    wait_until("the list tells the truth", || !night.zzz("list").run().stdout.contains("running"));
}

#[test]
fn a_torn_last_line_is_mended() {
    let night = Night::new(&[WORK, HANG, FINISH]);
    kill(night.spawn_until(night.start(""), "agent"));
    night.repo(night.record().dir).sh(r#"printf '{"iter":2,"pha' >> events.jsonl"#);
    night.zzz("resume").run().exits(0);
    night.assert_iterations(&["committed", "failed", "committed"]);
}

#[test]
fn a_note_that_was_cut_inside_a_character_is_finished() {
    let night = Night::new(&[WORK, HANG, FINISH]);
    kill(night.spawn_until(night.start(""), "agent"));
    let path = night.record().dir.join("notes.md");
    let whole = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, &whole.as_bytes()[..=whole.find('—').unwrap()]).unwrap();
    night.zzz("resume").run().exits(0);
    let notes = std::fs::read_to_string(&path).unwrap();
    assert!(notes.starts_with(&format!("{whole}## iter 2 ")), "{notes}");
}

#[test]
fn killed_at_random_moments() {
    let mut rng = fastrand::Rng::with_seed(9);
    let night = Night::new(&[BUSY]);
    for round in 0..15 {
        let turns = night.turns();
        let mut running =
            if round == 0 { night.start(ENDLESS) } else { night.zzz("resume") }.spawn();
        // Some kills land in the recovery from the last one.
        if round == 0 || rng.u8(..4) > 0 {
            running.wait_until("a turn starts", |_| night.turns() > turns);
        }
        std::thread::sleep(Duration::from_micros(rng.u64(..150_000)));
        assert!(!running.has_ended(), "round {round}: {}", running.stderr());
        kill(running);
    }
    finish_and_audit(&night);
}

#[test]
fn killed_after_each_of_many_git_commands() {
    let mut rng = fastrand::Rng::with_seed(5);
    let night = Night::new(&[BUSY]);
    kill(night.spawn_until(night.start(ENDLESS), "pieces"));
    night.wrap(
        "git",
        r#""$real" "$@"; code=$?
        if [ -n "$FUSE" ]; then
            echo >> "$OUT/calls.$ROUND"
            if [ $(wc -l < "$OUT/calls.$ROUND") -ge "$FUSE" ]; then
                touch "$OUT/blown.$ROUND"; await "killed.$ROUND"
            fi
        fi
        exit $code"#,
    );
    for round in 0..15 {
        let fuse = rng.u8(1..50).to_string();
        let resume = night.zzz("resume").env("ROUND", round.to_string()).env("FUSE", fuse);
        kill(night.spawn_until(resume, &format!("blown.{round}")));
        night.release(&format!("killed.{round}"));
    }
    finish_and_audit(&night);
}

#[test]
fn a_lock_that_a_killed_git_left_on_an_attempt_is_no_obstacle() {
    let lock = "mkdir -p .git/refs/zzz/$ZZZ_RUN; touch .git/refs/zzz/$ZZZ_RUN/1.1.lock";
    let night = Night::new(&[&format!("{lock}; {HANG}"), FINISH]);
    kill(night.spawn_until(night.start(""), "agent"));
    night.zzz("resume").run().exits(0);
    assert_mentions(&night.saved(), &["draft"]);
}

#[test]
fn a_git_that_is_killed_has_not_found_the_index_empty() {
    let stage = "echo 'only staged' > a.txt; git add a.txt; echo other > a.txt; echo BLOCKED: x";
    let night = Night::new(&[stage, FINISH]);
    night.wrap(
        "git",
        r#"case "$DIE $*" in yes*"--cached -z --raw"*) kill -9 $$; esac; exec "$real" "$@""#,
    );
    night.start("").env("DIE", "yes").run().exits(1).says(&["SIGKILL"]);
    night.zzz("resume").run().exits(0);
    assert_mentions(&night.saved(), &["only staged"]);
}

#[test]
fn a_landing_that_is_killed_is_undone_or_finished_by_the_next() {
    for (hook, check) in
        [("unused", r#"test -z "$LANDING" || hang here"#), ("reference-transaction", "true")]
    {
        let night = Night::new(&[WORK, FINISH]);
        night.start("--check").arg(check).run().exits(0);
        let (git, branch) = (night.git(), night.record().branch);
        git.commit("git switch -q main; echo new > new.txt");
        let base = git.rev("main");
        git.sh("git switch -q -");
        git.hook(hook, r#"[ "$LANDING$1" != yescommitted ] || hang here"#);
        kill(night.spawn_until(night.zzz("land --squash").env("LANDING", "yes"), "here"));
        git.sh("echo 'by hand' > mine.txt");

        night.zzz("land --squash").run().exits(0).says(&["cut off", "set aside"]);
        assert_eq!((git.branch(), git.rev("main~")), ("main".to_owned(), base));
        assert_eq!(git.rev(&branch), git.rev("main"));
        git.assert_clean();
        assert_mentions(&night.saved(), &["by hand"]);
    }
}

#[test]
fn the_tokens_of_a_killed_turn_still_count() {
    let event = r#"{"type":"assistant","message":{"id":"m","usage":{"input_tokens":700}}}"#;
    let night = Night::new(&[FINISH]);
    night.install_agent("claude", &[&format!("echo '{event}'; hang agent")]);
    let mut running = night.spawn_until(night.zzz("--agent claude").arg("add tests"), "agent");
    running.wait_until("the usage is stored", |_| night.record().meta["tokens"]["input"] == 700);
    kill(running);
    night.zzz("resume --max-tokens 500").run().says(&["limit of 500 tokens"]);
    assert_eq!(night.turns(), 1);
}
