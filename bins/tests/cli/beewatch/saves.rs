//! Which saves are seen, and when they run.

use rustix::process::Signal;

use super::{Hive, SETTLE, wait_for};
use crate::support::cannot_run;

const MODES: [&str; 2] = [SETTLE, "--settle 300ms --poll --poll-interval 20ms"];

#[test]
fn saves_made_while_the_agent_is_busy_are_queued() {
    for mode in MODES {
        let hive = Hive::new("await go");
        let mut watcher = hive.watch(mode);
        hive.write("a.py", "# first ai!\n");
        wait_for(&mut watcher, "started", "first", 1);
        (0..20).for_each(|n| hive.write(&format!("q{n}.py"), format!("# task {n} ai!\n")));
        hive.write("a.py", "# first ai!\n# changed my mind ai!\n");
        hive.write("a.py", "# first ai!\n# last ai!\n");
        hive.sandbox.release("go");
        hive.fence(&mut watcher);
        assert_eq!(hive.ran().len(), 22, "{:?}", hive.ran());
        assert_eq!(hive.scan(), [""; 0]);
    }
}

#[test]
fn rename_style_saves_and_new_folders_are_seen() {
    for mode in MODES {
        let hive = Hive::new("");
        let mut watcher = hive.watch(mode);
        for (text, save) in [
            ("renamed", "echo \"$m\" > .a.py.tmp; mv .a.py.tmp a.py"),
            ("made", "mkdir -p x/y/z; echo \"$m\" > x/y/z/b.py"),
            ("brought", "mkdir -p ../in/deep; echo \"$m\" > ../in/deep/c.py; mv ../in ."),
            ("moved", "mv x w; echo \"$m\" > w/y/z/b.py"),
            ("later", "echo \"$m\" > w/y/z/d.py"),
            ("remade", "rm -r w; mkdir -p w/y; echo \"$m\" > w/y/e.py"),
            ("linked", "echo \"$m\" > ../f.py; ln ../f.py w/y/f.py"),
        ] {
            hive.sh(&format!("m='# {text} ai!'; {save}"));
            wait_for(&mut watcher, "finished", text, 1);
        }
        assert_eq!(hive.ran().len(), 7);
    }
}

#[test]
fn a_half_typed_autosave_waits_but_a_closing_token_does_not() {
    let hive = Hive::new("");
    let mut watcher = hive.watch("--settle 1h");
    hive.write("a.py", "# ai! delete\n");
    hive.write("b.py", "# whole ai!\n");
    wait_for(&mut watcher, "finished", "whole", 1);
    assert_eq!(hive.ran(), ["b.py whole"]);
}

#[test]
fn the_ignore_rules_are_gits() {
    let hive = Hive::new("");
    hive.write(
        ".gitignore",
        b"\xef\xbb\xbf/top.py\r\n# caf\xe9\nbuild/\n!build/kept.py\n*.gen.py\n{a,b}.py\n\
        n[[:digit:]].py\ndocs/**/x.py\nspace.py  \n\\!bang.py\n",
    );
    hive.write("src/.gitignore", "!keep.gen.py\n/local.py\n");
    hive.sandbox.write("xdg/config/git/ignore", "global.py\nspared.py\n");
    hive.write(".git/info/exclude", "private.py\n!spared.py\n");
    let files = "top.py src/top.py build/kept.py src/build/z.py x.gen.py src/keep.gen.py b.py \
        {a,b}.py n1.py nx.py docs/x.py docs/a/b/x.py space.py !bang.py src/local.py local.py \
        src/global.py spared.py src/private.py .hidden/h.py";
    files.split(' ').for_each(|file| hive.write(file, "# here ai!\n"));

    for (dir, folder) in [(".", ""), ("src", "src")] {
        let git = format!("git -C {dir} ls-files --others --exclude-standard '*.py' | sort");
        let listed = hive.beewatch("scan").words(folder).run().exits(0).stdout;
        let mut ours: Vec<_> = listed.lines().map(|row| row.split(':').next().unwrap()).collect();
        ours.sort_unstable();
        assert_eq!(ours, hive.repo().lines(&git));
    }
}

#[test]
fn the_ignore_rules_are_reloaded_when_they_change() {
    for mode in MODES {
        let hive = Hive::new("");
        hive.sh(r#"echo one/ > .gitignore; echo two/ > .git/info/exclude
            echo three/ > ~/ignore; git config --global core.excludesFile '~/ignore'
            for name in one two three four; do mkdir $name; done
            for name in one two three; do echo "x = 1 # $name ai!" > $name/a.py; done"#);
        let mut watcher = hive.watch(mode);
        hive.sh("echo four/ >> .gitignore; echo '# four ai!' > four/a.py");
        hive.fence(&mut watcher);
        assert_eq!(hive.ran(), [""; 0]);
        for (text, change) in [
            ("one", "echo four/ > .gitignore"),
            ("two", "rm .git/info/exclude"),
            ("three", "git config --global --unset core.excludesFile"),
        ] {
            hive.sh(change);
            wait_for(&mut watcher, "finished", text, 1);
        }
        hive.write("one/b.py", "# watched ai!\n");
        wait_for(&mut watcher, "finished", "watched", 1);
        assert_eq!(hive.ran().len(), 4);
    }
}

#[test]
fn a_save_lost_in_an_overflow_is_found() {
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_queued_events");
    let limit = limit.ok().and_then(|limit| limit.trim().parse::<usize>().ok());
    let Some(limit) = limit.filter(|limit| *limit < 200_000) else {
        return cannot_run("there is no inotify queue of a size that can be filled");
    };
    let hive = Hive::new("");
    let mut watcher = hive.watch(SETTLE);
    hive.fence(&mut watcher);
    watcher.signal(Signal::STOP);
    let open = |name| std::fs::File::create(hive.repo().path(name)).unwrap();
    let mut files = ["one.log", "two.log"].map(open);
    (0..limit * 2).for_each(|n| std::io::Write::write_all(&mut files[n % 2], b".").unwrap());
    hive.write("new/b.py", "# lost ai!\n");
    watcher.signal(Signal::CONT);
    wait_for(&mut watcher, "finished", "lost", 1);
}

#[test]
fn at_the_watch_limit_it_says_so_and_polls() {
    let hive = Hive::new("");
    // The limit is that of a user namespace made for this test.
    let limited = |command: &str| {
        let script = format!("echo 8 > /proc/sys/user/max_inotify_watches && exec {command}");
        let program = hive.sandbox.program("unshare").dir(hive.repo().path(""));
        program.args(["--user", "--map-root-user", "sh", "-c", &script])
    };
    if !hive.sandbox.admit("unshare") || limited("sh -c :").run().code != Some(0) {
        return cannot_run("no user namespace with its own watch limit can be made");
    }
    (0..20).for_each(|n| hive.write(&format!("d{n}/a.py"), ""));
    let command = concat!("'", env!("CARGO_BIN_EXE_beewatch"), "' --json --exec agent");
    let mut watcher = limited(command).spawn();
    watcher.wait_until("it polls", |it| it.stderr().contains("max_user_watches"));
    hive.write("d19/a.py", "# polled ai!\n");
    wait_for(&mut watcher, "finished", "polled", 1);
    assert!(watcher.stdout().starts_with("{\"event\":\"ready\"}\n{\"event\":\"polling\""));
}
