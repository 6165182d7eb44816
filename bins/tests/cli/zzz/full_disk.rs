//! A disk that takes no more stops the run with the cause, and nothing is lost.

use std::fs;

use super::fixture::{FINISH, Night, WORK};
use crate::support::{assert_mentions, cannot_run};

#[test]
fn work_that_git_cannot_store_stays_in_the_tree_until_it_can() {
    for ending in ["echo 'feat: big'", "echo 'BLOCKED: big'"] {
        let turn = format!(r#"ln "$OUT/big" big.bin; echo edited > a.txt; {ending}"#);
        let night = Night::new(&[WORK, &turn, FINISH]);
        let mut rng = fastrand::Rng::with_seed(1);
        let big: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(600_000).collect();
        night.write("out/big", &big);
        // Writes past the limit then fail as they do on a full disk, for any user.
        let limited = r#"trap '' XFSZ; ulimit -f 256; exec "$@""#;
        let output = night.start_from_shell(limited).run();

        let summary = output.exits(1).stdout;
        assert!(summary.contains("File too large") || summary.contains("SIGXFSZ"), "{summary}");
        assert_eq!(night.turns(), 2);
        assert_eq!(night.git().read("a.txt"), "edited\n");
        assert!(fs::read(night.path("repo/big.bin")).unwrap() == big);

        night.zzz("resume").run().exits(0);
        night.assert_in_order();
        let blob = night.git().sh(r#"git hash-object "$OUT/big""#);
        assert_mentions(&night.git().sh("git rev-list --objects --all"), &[&blob]);
    }
}

#[test]
fn a_commit_that_finds_no_space_is_not_the_agent_s_to_repair() {
    let night = Night::new(&[WORK, FINISH]);
    night.wrap(
        "git",
        r#"case "$FULL $* " in yes*" commit "* | yes*" commit-tree "*)
            echo 'fatal: unable to write loose object file: No space left on device' >&2; exit 128
        esac
        exec "$real" "$@""#,
    );
    night.start("").env("FULL", "yes").run().exits(1).says(&["No space left"]);
    assert_eq!(night.turns(), 1);

    night.zzz("resume").run().exits(0);
    night.assert_in_order();
    assert_mentions(&night.git().reachable("--all"), &["work 1"]);
}

#[test]
fn a_record_that_cannot_be_written_is_made_good_on_resume() {
    if !fs::exists("/dev/full").unwrap() {
        return cannot_run("there is no /dev/full");
    }
    let fill = r#"cd "$BEE_HOME/zzz/runs/$ZZZ_RUN"; mv notes.md "$OUT"; ln -s /dev/full notes.md"#;
    let night = Night::new(&[WORK, &format!("({fill}); {WORK}"), FINISH]);
    // Reading /dev/full never ends, so a zzz that did that must not take the machine's memory.
    let zzz = night.start_from_shell(r#"ulimit -d 1000000; exec "$@""#);
    zzz.run().exits(1).says(&["No space left", "notes.md"]);
    assert_eq!(night.turns(), 2);

    night.repo(&night.run_dirs()[0]).sh(r#"rm notes.md; mv "$OUT/notes.md" ."#);
    night.zzz("resume").run().exits(0);
    night.assert_iterations(&["committed"; 3]);
}
