//! Undo gives back the exact bytes, mode and kind of each file.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Desk, noise};

/// The mode and the content or target of all below a folder, `.git` aside.
fn picture(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let about = path.symlink_metadata().unwrap();
        if about.is_symlink() {
            let target = fs::read_link(&path).unwrap().into_os_string().into_vec();
            found.insert(path, (about.mode(), target));
        } else if about.is_file() {
            found.insert(path.clone(), (about.mode(), fs::read(path).unwrap()));
        } else if !path.ends_with(".git") {
            found.extend(picture(&path));
        }
    }
    found
}

/// Undoes and redoes `change`, with the result of `setup` committed and uncommitted.
#[track_caller]
fn check(setup: &str, change: &str) {
    for commit in ["git add -A; git commit -qm more --allow-empty", ""] {
        let desk = Desk::new();
        desk.write("out/noise", noise(1, 3_000_000));
        desk.user(&format!("{setup}\n{commit}"));
        let before = picture(&desk.path("repo"));
        desk.agent(change);
        let after = picture(&desk.path("repo"));
        assert!(before != after);
        for (command, expected) in [("undo", &before), ("redo", &after), ("undo", &before)] {
            let report = desk.ok(command);
            assert!(picture(&desk.path("repo")) == *expected, "`{commit}` {command}\n{report}");
        }
        desk.ok("show");
        desk.ok("diff");
    }
}

#[test]
fn binary_files() {
    check(r#"cp "$OUT/noise" big; printf '\0\377' > small"#, r"echo >> big; printf '\0' > small");
}

#[test]
fn line_endings_that_git_converts() {
    check(
        r"printf '* text=auto\n*.bat eol=crlf\n' > .gitattributes; printf 'a\r\nb\r\n' > dos
        printf 'a\r\nb\n' > mixed; printf 'a\r\n' > run.bat; printf 'a\n' > unix.bat",
        "echo x > dos; rm mixed run.bat unix.bat",
    );
}

#[test]
fn content_that_git_filters() {
    check(
        "git config filter.up.clean 'tr a-z A-Z'; echo 'c filter=up' > .gitattributes; echo low > c",
        "rm c",
    );
}

#[test]
fn modes() {
    check(
        "echo k > key; chmod 600 key; echo t > tool; chmod 755 tool; echo r > ro; chmod 444 ro",
        "rm -f key tool ro; chmod 755 a; chmod 600 b",
    );
}

#[test]
fn symbolic_links() {
    check(
        "ln -s a link; ln -s nowhere dangling; ln -s a to-file",
        "rm link dangling to-file b; ln -s b link; echo x > to-file; ln -s a b",
    );
}

#[test]
fn empty_against_absent() {
    check(": > empty; : > filled", "rm empty; : > a; : > new; echo x > filled");
}

#[test]
fn files_that_became_folders_and_the_reverse() {
    check("mkdir -p d/e; echo f > d/e/f", "rm -r a d; mkdir -p a/b; echo x > a/b/c; echo x > d");
}

#[test]
fn long_and_odd_names() {
    let long = "n".repeat(255);
    let bytes = if cfg!(target_os = "linux") { r"\377" } else { "" };
    check(
        &format!(
            r#"mkdir -p {long}/{long}; echo x > {long}/{long}/{long}; echo x > ./-rf; echo x > ':(*)'
            echo x > "$(printf 'caf{bytes} "\n\033[2J')""#
        ),
        "rm -r ./*",
    );
}

#[test]
fn an_edit_of_the_same_size_and_time() {
    check("touch -r a ../then; echo c > c; touch -r ../then c", "echo d > c; touch -r ../then c");
}

#[test]
fn a_link_put_in_the_way_is_not_written_through() {
    let desk = Desk::new();
    desk.git().commit("mkdir d; echo f > d/f");
    desk.agent("echo x > a; rm d/f; echo x > d/new");
    desk.user("mv d ../outside; ln -s ../outside d; mv a ../target; ln -s ../target a");
    for command in ["undo", "undo --merge", "recover d/f"] {
        desk.refuses(command, &["skipped"]);
        assert_eq!(desk.user("ls ../outside; cat ../target"), "new\nx");
    }
}

#[test]
fn a_folder_that_the_agent_replaced_by_a_link_comes_back() {
    check("mkdir d ../outside; echo f > d/f; echo o > ../outside/f", "rm -r d; ln -s ../outside d");
}

#[test]
fn a_folder_that_holds_the_user_s_file_is_not_replaced() {
    let desk = Desk::new();
    desk.agent("rm a; mkdir a; echo x > a/x");
    desk.user("echo mine > a/mine");
    desk.refuses("undo", &["skipped"]);
    assert_eq!(desk.read("a/mine"), "mine\n");
}

#[test]
fn a_private_folder_comes_back_private() {
    let desk = Desk::new();
    desk.user("mkdir -m 700 keys; echo k > keys/key");
    desk.agent("rm -r keys");
    desk.user("umask 022; beehist undo");
    assert_eq!(fs::metadata(desk.path("repo/keys")).unwrap().mode() & 0o777, 0o700);
}
