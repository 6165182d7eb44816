//! Git repositories, set up and inspected with git itself.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Output, Sandbox};

/// A repository inside a sandbox.
pub struct Repo<'a> {
    sandbox: &'a Sandbox,
    root: PathBuf,
}

impl<'a> Repo<'a> {
    pub(super) fn new(sandbox: &'a Sandbox, root: PathBuf) -> Self {
        fs::create_dir_all(&root).unwrap();
        Self { sandbox, root }
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Runs a shell script in the work tree, up to its first failing command.
    #[track_caller]
    pub fn try_sh(&self, script: &str) -> Output {
        self.sandbox.program("sh").args(["-ec", script]).dir(&self.root).run()
    }

    /// Runs a shell script that must succeed, and gives its stdout less the last newline.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self.try_sh(script);
        assert!(output.code == Some(0), "`{script}` failed\n{output}");
        output.stdout.trim_end_matches('\n').to_owned()
    }

    /// Runs a script, then commits everything.
    #[track_caller]
    pub fn commit(&self, script: &str) {
        self.sh(&format!("{script}\ngit add -A\ngit commit -qm 'set up'"));
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap_or_else(|e| panic!("{relative}: {e}"))
    }

    pub fn has(&self, relative: &str) -> bool {
        self.path(relative).symlink_metadata().is_ok()
    }

    pub fn hook(&self, name: &str, body: &str) {
        self.sandbox.script(self.path(".git/hooks").join(name), body);
    }

    #[track_caller]
    pub fn rev(&self, name: &str) -> String {
        self.sh(&format!("git rev-parse --verify '{name}'"))
    }

    /// The checked-out branch; empty when HEAD is detached.
    pub fn branch(&self) -> String {
        self.sh("git branch --show-current")
    }

    /// The full names of the refs below `prefix`.
    pub fn refs(&self, prefix: &str) -> Vec<String> {
        self.lines(&format!("git for-each-ref --format='%(refname)' {prefix}"))
    }

    /// The paths in a commit's tree.
    #[track_caller]
    pub fn files(&self, rev: &str) -> Vec<String> {
        self.lines(&format!("git ls-tree -r --name-only '{rev}'"))
    }

    /// The contents of every object reachable from `revs`, which are arguments of `git rev-list`.
    #[track_caller]
    pub fn reachable(&self, revs: &str) -> String {
        self.sh(&format!(
            r#"git rev-list --objects --no-object-names {revs} > "$OUT/objects"
            git cat-file --batch < "$OUT/objects""#
        ))
    }

    #[track_caller]
    pub fn lines(&self, script: &str) -> Vec<String> {
        self.sh(script).lines().map(str::to_owned).collect()
    }

    /// Asserts that nothing is changed, untracked or half done.
    #[track_caller]
    pub fn assert_clean(&self) {
        let leftovers =
            self.sh(r#"git status --porcelain --untracked-files=all --ignore-submodules=none
            dir=$(git rev-parse --git-dir)
            for state in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply \
                sequencer index.lock; do
                if [ -e "$dir/$state" ]; then echo "$state"; fi
            done"#);
        assert_eq!(leftovers, "", "the work tree is not clean");
    }
}
