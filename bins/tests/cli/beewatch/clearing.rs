//! Removing a marker changes nothing else.

use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;

use super::{Hive, SETTLE, wait_for};

#[test]
fn the_other_bytes_the_mode_and_the_links_stay() {
    for link in [false, true] {
        let hive = Hive::new("");
        hive.write("b.py", b"# caf\xe9\r\nx = 1  # fix ai!\r\ny = 2");
        hive.sh(if link { "chmod 750 b.py; ln b.py ../other" } else { "chmod 750 b.py" });
        let (path, name) = (hive.repo().path("b.py"), "user.colour");
        let set = rustix::fs::setxattr(&path, name, b"red", rustix::fs::XattrFlags::empty());
        hive.once().run().exits(0);

        assert_eq!(fs::read(&path).unwrap(), b"# caf\xe9\r\nx = 1\r\ny = 2");
        let meta = path.metadata().unwrap();
        assert_eq!((meta.mode() & 0o7777, meta.nlink()), (0o750, 1 + u64::from(link)));
        assert_eq!(rustix::fs::getxattr(&path, name, &mut [0; 9]).is_ok(), set.is_ok());
        assert_eq!(hive.sh("git status --porcelain"), "?? b.py");
    }
}

#[test]
fn a_read_only_file_runs_once_and_is_cleared_when_it_can_be() {
    let hive = Hive::new("");
    hive.sh("echo 'x = 1  # fix ai!' > a.py; chmod 444 a.py");
    hive.once().run().exits(0).says(&["a.py", "cannot be removed", "read-only"]);
    let mut watcher = hive.watch(SETTLE);
    hive.fence(&mut watcher);
    assert_eq!(hive.scan(), ["a.py fix done"]);
    hive.sh("chmod 644 a.py");
    watcher.wait_until("it is cleared", |_| hive.read("a.py") == "x = 1\n");
    assert_eq!(hive.ran(), ["a.py fix"]);
}

#[test]
fn a_write_that_finds_no_room_leaves_the_file_whole() {
    for link in ["", "ln a.py ../other"] {
        let hive = Hive::new("");
        let code = "y = 2\n".repeat(50_000);
        hive.write("a.py", format!("# fix ai!\n{code}"));
        hive.sh(link);
        let limited =
            format!("ulimit -f 64; '{}' --once --exec agent", env!("CARGO_BIN_EXE_beewatch"));
        hive.repo().try_sh(&limited).exits(0).says(&["cannot be removed"]);
        assert!(hive.read("a.py") == format!("# fix ai!\n{code}"));
        assert_eq!(hive.sh("git status --porcelain"), " M a.py");

        hive.once().run().exits(0);
        assert!(hive.read("a.py") == code);
        assert_eq!(hive.ran(), ["a.py fix"]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux tells who is writing a file")]
fn no_save_is_lost_to_a_clear() {
    for link in ["", "ln a.py ../other"] {
        let hive = Hive::new("");
        hive.write("a.py", (0..15).map(|n| format!("# do {n} ai!\n")).collect::<String>());
        hive.sh(link);
        let mut watcher = hive.watch("");
        wait_for(&mut watcher, "started", "do 0", 1);
        let mut saved = String::new();
        watcher.wait_until("all have run", |_| {
            let line = format!("v{} = 1\n", saved.len());
            let mut file = fs::File::options().append(true).open(hive.repo().path("a.py")).unwrap();
            file.write_all(line.as_bytes()).unwrap();
            saved += &line;
            hive.ran().len() == 15
        });
        watcher.wait_until("all are cleared", |_| !hive.read("a.py").contains("ai!"));
        // On a busy machine, a save that was held up inside `open` may have to be rescued.
        hive.fence(&mut watcher);
        let (left, rescued) = (hive.read("a.py"), hive.sh("cat a.py.*.bak 2>&- || :"));
        let is_in = |text: &str, line: &str| text.lines().any(|other| other == line);
        let kept = saved.lines().filter(|line| is_in(&left, line) || !is_in(&rescued, line));
        assert_eq!(left.lines().collect::<Vec<_>>(), kept.collect::<Vec<_>>());
        assert_eq!(hive.ran().len(), 15);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_save_that_reaches_the_replaced_file_is_rescued() {
    let hive = Hive::new("case $BEEWATCH_TEXT in next) await go ;; esac");
    hive.write("a.py", "x = 1  # fix ai!\n");
    hive.write("b.py", "# next ai!\n");
    let looked_up = fs::File::open(hive.repo().path("a.py")).unwrap();
    let mut watcher = hive.once().arg("--json").spawn();
    wait_for(&mut watcher, "started", "next", 1);
    let replaced = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&looked_up));
    fs::write(replaced, "x = 2\n").unwrap();
    hive.sandbox.release("go");
    watcher.finish().exits(0).says(&["a.py", "compare it with a.py."]);
    assert_eq!(hive.sh("cat a.py a.py.*.bak"), "x = 1\nx = 2");
}
