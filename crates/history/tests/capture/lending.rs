//! Files that git holds are not copied until they change, and come back byte for byte.

use std::fs;

use crate::support::{CROWD, Scene};

/// After `setup`, which ends with the first commit, `file` is removed and must come back as it was.
fn check(setup: &str) {
    let scene = Scene::folder(&format!("{CROWD}; {setup}"));
    // An index that is newer than every file, and so vouches for them.
    scene.let_stamps_settle();
    scene.sh("git update-index -q --refresh --force-write-index || true");
    scene.warm_up();
    assert!(scene.count("blobs") < 10, "the crowd was copied");
    let content = fs::read(scene.path("file")).unwrap();
    let listing = scene.sh("ls -l file | cut -c 1-10");
    assert_eq!(scene.run("rm file crowd/7")[0], "crowd/7: 7 > -");
    scene.undo();
    assert!(fs::read(scene.path("file")).unwrap() == content);
    assert_eq!(scene.sh("ls -l file | cut -c 1-10"), listing);
}

const COMMIT: &str = "git add -A; git commit -qm first";

#[test]
fn a_mode_that_git_does_not_keep() {
    check(&format!("git init -q; echo a > file; chmod 600 file; {COMMIT}"));
}

#[test]
fn a_file_too_large_for_memory() {
    check(&format!("git init -q; seq 200000 > file; {COMMIT}; git gc -q"));
}

#[test]
fn crlf_under_text_auto() {
    check(&format!(
        r"git init -q; echo '* text=auto' > .gitattributes; printf 'a\r\n' > file; {COMMIT}"
    ));
}

#[test]
fn crlf_from_a_setting_that_is_gone() {
    check(&format!(
        "git init -q; echo a > file; {COMMIT}; rm file; git -c core.autocrlf=true checkout file"
    ));
}

#[test]
fn a_filter_that_keeps_the_size() {
    let filter = "git config filter.f.clean 'tr a b'; echo 'file filter=f' > .gitattributes";
    check(&format!("git init -q; {filter}; echo aaa > file; {COMMIT}"));
}

#[test]
fn an_edit_that_git_is_told_to_overlook() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        check(&format!(
            "git init -q; echo a > file; {COMMIT}; git update-index {flag} file; echo b > file"
        ));
    }
}

#[test]
fn an_edit_that_git_s_own_check_misses() {
    let blind = "git config core.trustctime false; git config core.checkStat minimal";
    let write = |text| format!("echo {text} > file; touch -t 200001010000 file");
    check(&format!("git init -q; {blind}; {}; {COMMIT}; {}", write("a"), write("b")));
}

#[test]
fn a_split_index() {
    check(&format!(
        "git init -q; echo a > file; {COMMIT}; git update-index --split-index; echo b > file; {COMMIT}"
    ));
}

#[test]
fn a_sparse_index() {
    let sparse = "git sparse-checkout set --sparse-index crowd";
    check(&format!("git init -q; mkdir away; echo x > away/x; echo a > file; {COMMIT}; {sparse}"));
}

#[test]
fn sha256() {
    check(&format!("git init -q --object-format=sha256; echo a > file; {COMMIT}"));
}

#[test]
fn a_replaced_object() {
    let replace = "git replace $(git rev-parse HEAD:file) $(git rev-parse HEAD:crowd/1)";
    check(&format!("git init -q; echo a > file; {COMMIT}; {replace}"));
}

#[test]
fn a_copied_checkout_whose_index_fits_no_file() {
    let scene = Scene::repository(CROWD);
    scene.sh("cp -R crowd copy; rm -r crowd; mv copy crowd");
    scene.warm_up();
    assert_eq!(scene.count("blobs"), 0);
    assert_eq!(scene.run("touch crowd/1; rm crowd/2"), ["crowd/2: 2 > -"]);
}

#[test]
fn what_is_only_staged_is_copied() {
    let scene = Scene::repository(CROWD);
    scene.sh("echo staged > file; git add file");
    assert_eq!(scene.run("git reset -q --hard; git gc -q --prune=now"), ["file: staged > -"]);
}

#[test]
fn what_git_has_lost_is_reported_and_the_rest_is_copied_in_time() {
    let scene = Scene::repository(CROWD);
    scene.warm_up();
    assert_eq!(scene.run("rm -rf .git crowd/1; git init -q"), ["crowd/1: LostByGit > -"]);
    assert_eq!(scene.run("rm crowd/2"), ["crowd/2: 2 > -"]);
}

#[test]
fn a_submodule_and_a_nested_repository_can_be_deleted_whole() {
    let inner =
        format!("git init -q nested; (cd nested; {CROWD}; echo out > .gitignore; {COMMIT})");
    let scene = Scene::repository(&format!(
        "echo crowd > .gitignore; {inner}; git submodule -q add ./nested sub"
    ));
    scene.sh("mkdir sub/out; touch sub/out/x");
    scene.warm_up();
    let changes = scene.run("rm -rf nested sub; echo more >> .gitmodules");
    assert_eq!(changes.len(), 83);
    assert!(!changes.iter().any(|change| change.ends_with("superseded")));
    assert!(
        ["nested/crowd/3: 3 > -", "sub/crowd/3: 3 > -"]
            .iter()
            .all(|one| changes.contains(&one.to_string()))
    );
}

#[test]
fn many_files_come_back_from_git_at_once() {
    let scene = Scene::repository("mkdir many; for n in $(seq 150); do echo $n > many/$n; done");
    assert_eq!(scene.run("rm -r many").len(), 150);
    scene.undo();
    assert_eq!(scene.sh("git status --short"), "");
}
