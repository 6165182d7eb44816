//! Exact bytes and kinds.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use history::Loss;

use crate::support::{Scene, command};

#[test]
fn a_command_s_changes_are_recorded_and_undone_in_and_outside_git() {
    let files = "echo a > edited; echo b > removed; echo c > touched; mkdir -p d/e; echo d > d/e/f";
    for scene in [Scene::folder(files), Scene::repository(files)] {
        scene.warm_up();
        let listing = "find . -path ./.git -prune -o -type f -exec cksum {} + -o -print | sort";
        let start = scene.sh(listing);
        let changes = scene.run(
            "echo A > edited; rm -r removed d; touch touched empty; mkdir -p n/m; echo n > n/m/new",
        );
        assert_eq!(
            changes,
            ["d/e/f: d > -", "edited: a > A", "empty: - > ", "n/m/new: - > n", "removed: b > -"]
        );
        scene.undo();
        assert_eq!(scene.sh(listing), start);
    }
}

#[test]
fn a_change_of_kind_or_mode_is_recorded() {
    let scene = Scene::folder(
        "echo f > file; mkdir dir; echo i > dir/in; ln -s file link; echo m > mode; chmod 600 mode",
    );
    scene.warm_up();
    let changes = scene.run("rm -r file dir; mkdir file; echo x > file/in; ln -s .. dir; rm link; ln -s mode link; chmod 755 mode; mkfifo pipe");
    let expected = [
        "dir: - > @..",
        "dir/in: i > -",
        "file: f > -",
        "file/in: - > x",
        "link: @file > @mode",
        "mode: m > m",
        "pipe: - > Special",
    ];
    assert_eq!(changes, expected);
    scene.sh("rm pipe");
    scene.store().undo(&Default::default()).unwrap();
    assert_eq!(scene.sh("cat file dir/in link; ls -l mode | cut -c 1-10"), "f\ni\nf\n-rw-------\n");
}

#[test]
fn a_write_of_the_same_size_in_the_same_tick_is_seen() {
    let scene = Scene::folder("true");
    let (store, call) = (scene.store(), command("write"));
    let (recorder, session) =
        (history::capture::Recorder::new(&store, scene.limits), Default::default());
    for round in 0..60 {
        fs::write(scene.path("file"), "aaaa").unwrap();
        recorder.before(&session, &call).unwrap();
        fs::write(scene.path("file"), "bbbb").unwrap();
        fs::write(scene.path(format!("new{round}")), "").unwrap();
        assert_eq!(recorder.after(&session, &call).unwrap().changes, 2);
    }
}

#[test]
fn a_write_that_puts_the_time_back_is_seen() {
    let scene = Scene::folder("echo aaa > file; touch -r file ../time");
    scene.warm_up();
    assert_eq!(scene.run("echo bbb > file; touch -r ../time file"), ["file: aaa > bbb"]);
}

#[test]
fn a_path_may_be_longer_than_the_system_allows_at_once() {
    let half = vec!["n".repeat(200); 12].join("/");
    let scene = Scene::folder(&format!(
        "mkdir -p a/{half} b/{half}; echo deep > b/{half}/file; mv b a/{half}"
    ));
    let changes = scene.run("rm -r a");
    assert_eq!(changes, [format!("a/{half}/b/{half}/file: deep > -")]);
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "APFS takes only UTF-8 names")]
fn names_and_contents_are_bytes() {
    let scene = Scene::repository(r#"printf '\0\377\r' > "$(printf 'a\377\nb')""#);
    scene.run("rm a*");
    scene.undo();
    assert_eq!(fs::read(scene.path(OsStr::from_bytes(b"a\xff\nb"))).unwrap(), b"\0\xff\r");
}

#[test]
fn a_file_over_the_limit_is_listed_only_when_it_changes() {
    let mut scene = Scene::folder("echo 0123456789 > big; echo 0123456789 > still");
    scene.limits.file_bytes = 10;
    scene.warm_up();
    assert_eq!(
        scene.run("echo 9876543210 > big"),
        ["big: TooLarge { size: 11 } > TooLarge { size: 11 }"]
    );
    scene.limits.file_bytes = 0;
    assert_eq!(scene.run("rm still"), ["still: 0123456789 > -"]);
}

#[test]
fn a_flood_of_new_files_does_not_crowd_out_the_edits() {
    let mut scene = Scene::repository("echo a rather long line > edited; echo b > removed");
    scene.limits.copied_files = 5;
    let script =
        "echo another long line > edited; rm removed; for n in $(seq 9); do echo $n > new$n; done";
    let captured = scene.turn(&command("flood"), script);
    assert!(captured.warnings[0].starts_with("5 files were not saved"), "{captured:?}");
    let changes = scene.changes(captured.revision);
    let lost: Vec<_> =
        changes.iter().filter(|change| change.after.loss() == Some(Loss::TooMany)).collect();
    assert_eq!((changes.len(), lost.len()), (11, 5));
    assert!(lost.iter().all(|change| change.path.to_string_lossy().starts_with("new")));
}

#[test]
fn a_folder_that_cannot_be_walked_is_named_and_not_taken_for_deleted() {
    let scene = Scene::folder("mkdir d; echo x > d/x");
    let deep = scene.turn(&command("deep"), &format!("mkdir -p {}", vec!["e"; 210].join("/")));
    assert!(deep.warnings[0].contains("are not recorded"), "{deep:?}");
    assert_eq!(scene.run("chmod 0 d"), [""; 0]);
    assert_eq!(scene.run("chmod 700 d"), [""; 0]);
    assert_eq!(scene.run("rm d/x"), ["d/x: x > -"]);
}

#[test]
fn compaction_spares_what_a_later_change_needs_and_no_more() {
    let scene = Scene::folder("echo one > file");
    scene.warm_up();
    scene.before("agent", &command("rm"));
    scene.sh("echo two > file");
    scene.before("other", &command("ls"));
    scene.store().clear(None).unwrap();
    scene.collect_garbage();
    assert_eq!(scene.told(scene.after("agent", &command("rm")).revision), ["file: one > two"]);
    scene.after("other", &command("ls"));
    scene.store().clear(None).unwrap();
    assert_eq!((scene.count("blobs"), scene.count("capture_journal")), (1, 0));
    assert_eq!(scene.run("rm file"), ["file: two > -"]);
}

#[test]
fn a_private_folder_comes_back_private() {
    let scene = Scene::folder("mkdir keys; echo k > keys/k");
    scene.warm_up();
    scene.sh("chmod 700 keys");
    scene.run("rm -r keys");
    scene.undo();
    assert_eq!(scene.sh("ls -ld keys | cut -c 1-10"), "drwx------\n");
}
