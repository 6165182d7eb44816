//! The same night in every kind of repository.

use super::fixture::{FINISH, Night};
use crate::support::{assert_mentions, cannot_run};

/// An iteration that commits, one that is rolled back, and a last one.
const TURNS: &[&str] = &[
    "echo two > a.txt; git commit -qam own; echo new > new.txt; echo 'feat: two'",
    "echo three > new.txt; git commit -qam own; echo draft > draft.txt; echo 'BLOCKED: x'",
    FINISH,
];

#[track_caller]
fn assert_whole_night(night: &Night, flags: &str) {
    night.run(flags).exits(0);
    night.assert_iterations(&["committed", "failed", "committed"]);
    assert_eq!(night.git().sh("git diff --name-only main"), "a.txt\nlast.txt\nnew.txt");
    night.restore("2").exits(0);
    assert_eq!(night.git().sh(r"cat new.txt draft.txt | tr -d '\r'"), "three\ndraft");
}

#[test]
fn from_a_subdirectory() {
    let night = Night::new(TURNS);
    night.git().commit("mkdir -p src/deep; touch src/deep/lib.rs");
    assert_whole_night(&night, "-C src/deep");
}

#[test]
fn from_a_subdirectory_that_the_agent_removes() {
    let night = Night::new(&["rm -r src", "echo x > x; echo BLOCKED: x", FINISH]);
    night.git().commit("mkdir src; touch src/lib.rs");
    night.start("").dir(night.path("repo/src")).run().exits(0);
    night.assert_iterations(&["committed", "failed", "committed"]);
}

#[test]
fn in_a_linked_worktree() {
    let night = Night::new(TURNS);
    night.repo("").sh("mv repo primary; git -C primary worktree add -q -b topic ../repo");
    assert_whole_night(&night, "");
    let primary = night.repo("primary");
    assert_eq!(primary.branch(), "main");
    primary.assert_clean();
}

#[test]
fn with_submodules_checked_out_or_not() {
    for setup in ["true", "git submodule -q deinit lib", "git config submodule.recurse true"] {
        let night = Night::new(TURNS);
        night.add_submodule();
        night.git().sh(setup);
        assert_whole_night(&night, "");
    }
}

#[test]
fn a_submodule_may_move_to_a_published_commit() {
    let night = Night::new(&["git -C lib pull -q origin main; echo 'DONE: bumped'"]);
    night.add_submodule();
    night.repo("upstream").commit("echo v2 > lib.txt");
    night.run("").exits(0);
    night.assert_iterations(&["committed"]);
    assert_eq!(night.git().rev("HEAD:lib"), night.repo("upstream").rev("HEAD"));
}

#[test]
fn with_sha256_or_reftable() {
    for flags in ["--object-format=sha256", "--ref-format=reftable"] {
        match Night::with_init(flags, TURNS) {
            Some(night) => assert_whole_night(&night, ""),
            None => cannot_run(&format!("this git has no {flags}")),
        }
    }
}

#[test]
fn with_a_sparse_checkout() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let night = Night::new(TURNS);
        night.git().commit("mkdir near far; touch near/x far/y");
        night.git().sh(&format!("git sparse-checkout set --cone {index} near"));
        assert_whole_night(&night, "");
        assert!(!night.git().has("far"));
    }
}

#[test]
fn work_outside_the_sparse_cone_is_committed_or_saved() {
    let night = Night::new(&[
        "mkdir -p far; echo draft > far/draft; echo edited > far/y; echo BLOCKED: x",
        "mkdir -p far; echo kept > far/new; echo DONE: ok",
    ]);
    night.git().commit("mkdir near far; touch near/x far/y");
    night.git().sh("git sparse-checkout set --cone near");
    night.run("").exits(0);
    night.assert_iterations(&["failed", "committed"]);
    assert_eq!(night.git().sh("git diff --name-only main HEAD"), "far/new");
    assert_mentions(&night.saved(), &["draft", "edited"]);
}

#[test]
fn with_settings_that_change_what_git_prints() {
    let night = Night::new(TURNS);
    night.git().sh("for setting in 'color.ui always' 'status.short true' 'status.branch true' \
            'diff.noprefix true' 'diff.external false' 'log.showSignature true' \
            'core.splitIndex true' 'core.untrackedCache true' 'index.version 4'; do
            git config $setting
        done");
    night.run("").exits(0);
    night.assert_iterations(&["committed", "failed", "committed"]);
}

#[test]
fn with_git_variables_from_an_outer_command() {
    let night = Night::new(TURNS);
    let outer = night.repo("outer");
    outer.commit("git init -q; touch x");
    let zzz = night.start("").env("GIT_DIR", outer.path(".git"));
    zzz.env("GIT_INDEX_FILE", outer.path(".git/index")).run().exits(0);
    night.assert_iterations(&["committed", "failed", "committed"]);
    assert_eq!(outer.sh("git rev-list --all --count"), "1");
    outer.assert_clean();
}

#[test]
fn a_clean_filter_applies_to_commits_and_costs_no_bytes() {
    let night = Night::new(&[
        r"printf 'code\nOUTPUT 1\n' > draft.nb; echo BLOCKED: x",
        r"printf 'code\nOUTPUT 2\n' > kept.nb; echo DONE: ok",
    ]);
    let git = night.git();
    git.commit(
        "git config filter.strip.clean 'sed /OUTPUT/d'; echo '*.nb filter=strip' > .gitattributes",
    );
    night.run("").exits(0);

    night.assert_iterations(&["failed", "committed"]);
    assert_eq!(git.sh("git show HEAD:kept.nb"), "code");
    assert_eq!(git.read("kept.nb"), "code\nOUTPUT 2\n");
    night.restore("1").exits(0);
    assert_eq!(git.read("draft.nb"), "code\nOUTPUT 1\n");
}

#[test]
fn autocrlf_applies_to_commits_and_costs_no_bytes() {
    for settings in
        ["autocrlf true", "autocrlf input", "autocrlf input; git config core.safecrlf true"]
    {
        let night = Night::new(&[r"printf 'dos\r\nunix\n' > a.txt; echo BLOCKED: x", FINISH]);
        night.git().sh(&format!("git config core.{settings}"));
        night.run("").exits(0);
        night.assert_iterations(&["failed", "committed"]);
        night.restore("1").exits(0);
        assert_eq!(night.git().read("a.txt"), "dos\r\nunix\n", "{settings}");
    }
}

#[test]
fn with_file_names_that_are_not_utf8_or_look_like_patterns() {
    let names =
        r#""$(printf 'caf\351')" "$(printf 'two\nlines')" ':(top)x' '*' '"q"' 'back\slash '"#;
    let write = |text| format!(r#"for name in {names}; do echo {text} > "./$name"; done"#);
    let night = Night::new(&[
        &(write("draft") + "; echo BLOCKED: x"),
        &(write("draft") + "; echo DONE: ok"),
    ]);
    let git = night.git();
    if git.try_sh(r#"echo SECRET > "$(printf '\377.key')""#).code != Some(0) {
        return cannot_run("this file system takes only UTF-8 names");
    }
    git.commit("echo '*.key' >> .gitignore");
    night.run("").exits(0);

    let record = night.assert_iterations(&["failed", "committed"]);
    assert_eq!(git.files("HEAD").len(), 8);
    assert_eq!(git.files(&record.attempt("1.1")), git.files("HEAD"));
    git.sh("git checkout -q main");
    night.restore("1").exits(0);
    assert_eq!(git.sh(&format!("cat -- {names} *.key")), "draft\n".repeat(6) + "SECRET");
}
