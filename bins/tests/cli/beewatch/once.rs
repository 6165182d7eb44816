//! Every marker runs, and none twice.

use rustix::process::Signal;

use super::{Hive, SETTLE, json_lines, wait_for};

const THREE: &str = "a = 1  # same ai!\nb = 2  # same ai!\n# other ai?\nc = 3\n";

#[test]
fn many_markers_in_a_file_whatever_the_agent_does_to_it() {
    for (agent, after) in [
        ("", "a = 1\nb = 2\nc = 3\n"),
        (
            "{ echo '# top'; cat a.py; } > new; mv new a.py",
            "# top\n# top\n# top\na = 1\nb = 2\nc = 3\n",
        ),
        (r#"old=$(cat a.py); : > a.py; echo "$old" | tr 123 789 > a.py"#, "a = 7\nb = 8\nc = 9\n"),
        (r#"old=$(sed "${BEEWATCH_LINE}d" a.py); echo "$old" > a.py"#, "c = 3\n"),
    ] {
        let hive = Hive::new(agent);
        let mut watcher = hive.watch(SETTLE);
        hive.write("a.py", THREE);
        hive.fence(&mut watcher);
        assert_eq!(hive.ran(), ["a.py same", "a.py same", "a.py other"], "{agent}");
        assert_eq!(hive.read("a.py"), after, "{agent}");
    }
}

#[test]
fn a_marker_is_followed_when_the_agent_renames_its_file_or_moves_its_code() {
    for agent in ["mv src/b.py c.py", "cp src/b.py c.py; : > src/b.py", "mv src d; mv d/b.py c.py"]
    {
        for flags in [SETTLE, "--settle 300ms --poll --poll-interval 20ms", "--once"] {
            let hive = Hive::new(agent);
            hive.write("src/b.py", "y = 1  # move it ai!\n");
            let mut watcher = hive.watch(flags);
            watcher.wait_until("it is cleared", |_| {
                hive.repo().has("c.py") && hive.read("c.py") == "y = 1\n"
            });
            assert_eq!(hive.ran(), ["src/b.py move it"], "{agent} {flags}");
        }
    }
}

#[test]
fn a_failed_marker_stays_until_it_is_removed_and_added_again() {
    let hive = Hive::new("exit 1");
    let mut watcher = hive.watch(SETTLE);
    hive.write("a.py", "x = 1  # try ai!\n");
    wait_for(&mut watcher, "finished", "try", 1);
    hive.sh("{ echo; cat a.py; } > new; mv a.py a.py~; mv new a.py; mkdir d; mv a.py d/b.py");
    hive.fence(&mut watcher);
    drop(watcher);
    hive.sh("mv d e");
    // Nor does it matter which folder is watched.
    hive.once().run().exits(0);
    hive.once().arg("e").run().exits(0);
    assert_eq!(hive.ran(), ["a.py try"]);
    assert_eq!(hive.scan(), ["e/b.py try failed"]);

    let mut watcher = hive.watch(SETTLE);
    hive.write("e/b.py", "x = 1\n");
    hive.fence(&mut watcher);
    hive.write("e/b.py", "x = 1  # try ai!\n");
    wait_for(&mut watcher, "finished", "try", 1);
    assert_eq!(hive.ran(), ["a.py try", "e/b.py try"]);
}

#[test]
fn a_quote_left_open_above_a_failed_marker_does_not_renew_it() {
    let hive = Hive::new("exit 1");
    let mut watcher = hive.watch(SETTLE);
    for above in ["", "'''doc\n", "'''doc'''\n"] {
        hive.write("a.py", format!("{above}x = 1  # try ai!\n"));
        hive.fence(&mut watcher);
    }
    assert_eq!(hive.ran(), ["a.py try"]);
}

#[test]
fn the_same_words_typed_again_are_a_new_request() {
    for agent in ["", "echo 'x = 2' > a.py"] {
        let hive = Hive::new(agent);
        let mut watcher = hive.watch("");
        for count in 1..=15 {
            hive.write("a.py", "x = 1  # again ai!\n");
            wait_for(&mut watcher, "finished", "again", count);
        }
        assert_eq!(hive.ran().len(), 15);
    }
}

#[test]
fn links_and_editor_backups_do_not_repeat_a_marker() {
    let hive = Hive::new("");
    hive.write("src/run", "#!/bin/sh\nls # list more ai!\n");
    hive.write("src/b.py", "y = 1  # fix ai!\n");
    hive.sh("ln -s src alias; cd src; ln b.py hard.py; ln -s b.py soft.py
        for file in run b.py; do for copy in $file~ $file.bak \"#$file#\" $file.orig .$file.swp
        do cp $file \"$copy\"; done; done; cp b.py b.tmp.py; cp b.py b_BACKUP_4711.py");
    assert_eq!(hive.scan(), ["src/b.py fix waiting", "src/run list more waiting"]);
    let mut watcher = hive.watch(SETTLE);
    hive.fence(&mut watcher);
    assert_eq!(hive.ran(), ["src/b.py fix", "src/run list more"]);
    assert_eq!(hive.read("src/hard.py"), "y = 1\n");
}

#[test]
fn a_request_cut_short_by_kill_9_is_not_repeated_and_the_queue_survives() {
    let hive = Hive::new("case $BEEWATCH_TEXT in first) hang agent ;; esac");
    hive.write("a.py", "# first ai!\n# second ai!\n");
    let mut watcher = hive.watch("");
    watcher.wait_until("the agent runs", |_| hive.sandbox.out("agent").is_some());
    watcher.signal(Signal::KILL);
    watcher.finish();
    hive.sandbox.wait_for_end_of("agent");

    hive.once().run().exits(0).says(&["a.py:1 (ai!) first [interrupted"]);
    assert_eq!(hive.ran(), ["a.py first", "a.py second"]);
    assert_eq!(hive.read("a.py"), "# first ai!\n");
    let log = json_lines(&hive.beewatch("log --json").run().stdout);
    assert_eq!(log.iter().map(|row| &row["outcome"]).collect::<Vec<_>>(), ["interrupted", "done"]);
}

#[test]
fn kill_9_at_any_moment_repeats_nothing_and_damages_nothing() {
    let hive = Hive::new("");
    let line = |n| format!("v{n} = {n}");
    let source: String = (0..40).map(|n| format!("{}  # do {n} ai!\n", line(n))).collect();
    hive.write("a.py", &source);
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..12 {
        let before = hive.ran().len();
        let mut watcher = hive.watch("");
        watcher.wait_until("it works", |_| hive.ran().len() > before || before >= 28);
        // Not a wait, but a choice of the moment.
        std::thread::sleep(std::time::Duration::from_micros(random.u64(..20_000)));
        watcher.signal(Signal::KILL);
        watcher.finish();
        let now = hive.read("a.py");
        let code = now.lines().map(|line| line.split("  #").next().unwrap().to_owned());
        assert_eq!(code.collect::<Vec<_>>(), (0..40).map(line).collect::<Vec<_>>());
    }
    hive.once().run().exits(0);
    let (ran, left) = (hive.ran(), hive.scan());
    for n in 0..40 {
        let runs = ran.iter().filter(|run| **run == format!("a.py do {n}")).count();
        let was_cut = left.contains(&format!("a.py do {n} failed"));
        assert!(runs == 1 || (runs == 0 && was_cut), "{n} ran {runs} times");
    }
    assert!(left.len() <= 12 && left.iter().all(|row| row.ends_with("failed")), "{left:?}");
    assert_eq!(hive.sh("git status --porcelain"), " M a.py");
}

#[test]
fn a_second_watcher_is_refused_on_any_part_of_the_tree() {
    let hive = Hive::new("");
    hive.sh("mkdir -p src/deep other; ln -s src alias");
    let _first = hive.watch("src");
    for dir in ["src", "alias", "src/deep", "."] {
        hive.once().arg(dir).run().exits(2).says(&["already watched"]);
    }
    hive.once().arg("other").run().exits(0);
}

#[test]
fn an_agent_that_writes_markers_is_stopped() {
    let two_more =
        r##"n=$(($(wc -l < "$OUT/ran"))); echo "# a$n ai!" >> a.py; echo "# b$n ai!" > b$n.py"##;
    for flags in ["", "--poll --poll-interval 20ms"] {
        let hive = Hive::new(two_more);
        let mut watcher = hive.watch(&format!("--max-follow-ups 3 {flags}"));
        hive.write("a.py", "# begin ai!\n");
        // Each request leaves one marker more than there was.
        watcher.wait_until("all are held", |it| {
            it.stdout().matches(r#""event":"held""#).count() > hive.ran().len()
        });
        drop(watcher);
        hive.once().run().exits(0).says(&["the agent may have written it"]);
        // The first, its two, and three more.
        assert!((4..=6).contains(&hive.ran().len()), "{:?}", hive.ran());
    }
    let hive = Hive::new(two_more);
    hive.write("a.py", "# begin ai!\n");
    hive.once().run().exits(0);
    assert_eq!(hive.ran(), ["a.py begin"]);
}

#[test]
fn a_quote_left_open_is_reported_and_does_not_renew_a_marker_that_has_run() {
    let hive = Hive::new(r#"printf "'''doc\nx = 1  # try ai!\n" > a.py"#);
    let mut watcher = hive.watch(SETTLE);
    hive.write("a.py", "x = 1  # try ai!\n");
    wait_for(&mut watcher, "finished", "try", 1);
    hive.fence(&mut watcher);
    hive.beewatch("scan").run().exits(0).says(&["a.py", "never closed", "line 2"]);
    hive.write("a.py", "'''doc'''\nx = 1  # try ai!\n");
    watcher.wait_until("it is cleared", |_| hive.read("a.py") == "'''doc'''\nx = 1\n");
    assert_eq!(hive.ran(), ["a.py try"]);
}

#[test]
fn a_marker_that_is_moved_by_a_request_that_fails_or_is_killed_is_not_repeated() {
    for ending in ["exit 1", "hang agent"] {
        let hive = Hive::new(&format!("cp a.py b.py; echo > a.py; {ending}"));
        hive.write("a.py", "x = 1  # move it ai!\n");
        let mut watcher = hive.once().spawn();
        if ending.starts_with("hang") {
            watcher.wait_until("the agent hangs", |_| hive.sandbox.out("agent").is_some());
            watcher.signal(Signal::KILL);
        }
        watcher.finish();
        hive.once().run().exits(0);
        assert_eq!(hive.ran(), ["a.py move it"], "{ending}");
        assert_eq!(hive.scan(), ["b.py move it failed"], "{ending}");
    }
}

#[test]
fn an_answer_is_shown_and_not_repeated_when_the_ledger_cannot_be_written() {
    let ledger = r#""$BEE_HOME/beewatch/ledger""#;
    let hive = Hive::new(&format!(r#"mv {ledger} "$OUT/ledger"; : > {ledger}; echo 'It is one.'"#));
    hive.write("a.py", "x = 1  # what is x ai?\n");
    hive.once().run().exits(1).says(&["It is one.", "cannot write", "ledger"]);
    hive.sh(&format!(r#"rm {ledger}; mv "$OUT/ledger" {ledger}"#));

    // The ledger says "running", and the log knows better.
    hive.once().run().exits(0);
    hive.beewatch("log").run().says(&["[done", "It is one."]);
    assert_eq!((hive.read("a.py").as_str(), hive.ran().len()), ("x = 1\n", 1));
}
