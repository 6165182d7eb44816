//! Turning the work tree into a git tree, with one scan.

use std::collections::HashSet;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use rustix::fs::Access;

use super::ignore::Rules;
use super::memory::with_slash;
use super::tracked::Survey;
use super::untracked::Untracked;
use super::{Owner, WorkTree};
use crate::error::Result;
use crate::git::{Change, Head, Locations, Repository, is_repository, path_of, records};
use crate::threads::side_by_side;

const LARGEST_IGNORE_FILE: u64 = 16 << 20;
/// git tries each pathspec on each file, so past this a look at everything is quicker.
const MOST_PATHSPECS: usize = 20;

/// What becomes of a file that was taken out of git's index and is now ignored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Untracking {
    /// It leaves the tree, and stays on disk.
    Follow,
    /// It is tracked as before.
    Overrule,
}

/// The work tree at one moment, without what has ever been ignored. The work index matches it.
pub(crate) struct Snapshot {
    pub tree: ObjectId,
    /// From the last good commit.
    pub changes: Vec<Change>,
    pub(super) head: Head,
    pub(super) untracking: Untracking,
    /// Repositories that are not submodules.
    pub(super) nested: Vec<BString>,
    /// Files that git cannot read.
    pub(super) unstorable: Vec<BString>,
    pub(super) dirty_submodules: Vec<BString>,
    pub(super) ignored: Vec<BString>,
    pub(super) exposed: Vec<BString>,
    /// New paths that only a new catch-all rule hides. They go with it if it is undone.
    pub(super) swept: Vec<BString>,
    pub(super) rules: Rules,
    pub(super) locations: Locations,
}

impl Snapshot {
    /// Whether `tree` holds all that there is.
    pub(super) fn is_whole(&self) -> bool {
        self.nested.is_empty() && self.unstorable.is_empty() && self.dirty_submodules.is_empty()
    }

    pub(super) fn changed_paths(&self) -> impl Iterator<Item = &BString> {
        let changes = self.changes.iter().map(|change| &change.path);
        changes.chain(&self.nested).chain(&self.unstorable).chain(&self.dirty_submodules)
    }
}

pub(super) struct Scan {
    pub survey: Survey,
    pub untracked: Untracked,
    pub rules: Rules,
    pub locations: Locations,
}

impl WorkTree {
    /// Takes note of what is ignored in a tree that is known to be good, before an agent runs.
    pub fn learn_ignored(&mut self) -> Result<()> {
        let scan = self.scan()?;
        self.learn_from(&scan)
    }

    /// [`learn_ignored`](Self::learn_ignored) in a new run. Returns what git calls uncommitted,
    /// which git is asked only of the paths that the same scan leaves in doubt.
    pub fn first_look(&mut self) -> Result<Vec<BString>> {
        let scan = self.scan()?;
        self.learn_from(&scan)?;
        let Scan { survey, untracked, .. } = &scan;
        let gitlinks = survey.gitlinks.iter().map(|(path, _)| path);
        let changed = [&survey.suspects, &survey.displaced, &survey.unstorable];
        let doubtful: Vec<_> = changed.into_iter().flatten().chain(gitlinks).cloned().collect();
        let has_new = !(untracked.files.is_empty() && untracked.repositories.is_empty());
        if has_new || doubtful.len() > MOST_PATHSPECS || !self.indexes.is_good_published(&self.repo)
        {
            return self.repo.uncommitted();
        }
        if doubtful.is_empty() { Ok(doubtful) } else { self.repo.uncommitted_among(&doubtful) }
    }

    fn learn_from(&mut self, scan: &Scan) -> Result<()> {
        self.memory.remember_rules(&scan.rules)?;
        self.adopt(&scan.untracked)?;
        self.submodules.values_mut().try_for_each(Self::learn_ignored)
    }

    /// What would be taken for an agent's doing is the user's from now on.
    fn adopt(&mut self, untracked: &Untracked) -> Result<()> {
        self.memory.remember_paths(untracked.swept.iter().chain(&untracked.inner_gits))
    }

    /// Treats all that is untracked now as ignored: it is never committed and never removed.
    pub fn keep_out_untracked(&mut self) -> Result<()> {
        let scan = self.scan()?;
        self.adopt(&scan.untracked)?;
        let listed = self
            .repo
            .git
            .call("ls-files -z --others --exclude-standard --directory --no-empty-directory");
        let listed = listed.index(&self.indexes.good).run()?;
        self.memory.remember_paths(&records(&listed).map(BString::from).collect::<Vec<_>>())
    }

    /// What git calls uncommitted, less what this run has ever seen ignored.
    pub fn uncommitted(&self) -> Result<Vec<BString>> {
        let no_rules = Rules::new(&self.repo);
        let mut paths = self.repo.uncommitted()?;
        paths.retain(|path| {
            let bare = path.strip_suffix(b"/");
            !self.memory.covers(bare.unwrap_or(path), bare.is_some(), &no_rules)
                || !matches!(self.objects.entry(self.good_tree, path), Ok(None))
        });
        Ok(paths)
    }

    pub(super) fn scan(&mut self) -> Result<Scan> {
        self.indexes.follow_sparse_checkout(&self.repo, self.good_tree)?;
        let (repo, index) = (&self.repo, &self.indexes.read_good(&self.repo)?);
        let (survey, locations) =
            side_by_side(|| Survey::take(repo, index, &mut self.listings), || repo.locations());
        let (mut survey, locations) = (survey?, locations?);
        let mut rules = Rules::from_outside(repo, &locations);
        for (folder, blob) in &survey.ignore_files {
            match *blob {
                Some(id) => rules.add(
                    folder,
                    &self.objects.small_blob(id, LARGEST_IGNORE_FILE)?.unwrap_or_default(),
                ),
                None => rules.load_folder(&self.repo, folder),
            }
        }
        let strangers = std::mem::take(&mut survey.strangers);
        let untracked = Untracked::sort(&self.repo, strangers, &mut rules, &self.memory)?;
        let is_lasting = |path: &&BString| !untracked.swept.contains(*path);
        self.memory.remember_paths(untracked.ignored.iter().filter(is_lasting))?;
        survey.gitlinks.retain(|(path, _)| is_repository(&self.repo.path(path)));
        for (path, commit) in &survey.gitlinks {
            self.follow_submodule(path, *commit)?;
        }
        Ok(Scan { survey, untracked, rules, locations })
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.snapshot_with(Untracking::Follow)
    }

    pub(super) fn snapshot_with(&mut self, untracking: Untracking) -> Result<Snapshot> {
        let repo = self.repo.clone();
        let (scan, head) = side_by_side(|| self.scan(), || repo.head());
        let Scan { survey, untracked, rules, locations } = scan?;
        let Survey { mut suspects, mut displaced, mut unstorable, gitlinks, .. } = survey;
        suspects.extend(untracked.files);
        unstorable.extend(suspects.extract_if(.., |path| is_unreadable(&repo, path)));
        displaced.extend_from_slice(&unstorable);
        if untracking == Untracking::Follow {
            let let_go = self.untracked_and_ignored(&rules)?;
            suspects.retain(|path| !let_go.contains(path));
            displaced.extend(let_go);
        }

        let mut dirty_submodules = Vec::new();
        for (path, recorded) in gitlinks {
            let Some(submodule) = self.submodules.get_mut(&path) else { continue };
            let at = submodule.repo.head()?.commit;
            submodule.measure_from(at.unwrap_or(recorded))?;
            if at.is_none()
                || submodule.snapshot_with(Untracking::Overrule)?.changed_paths().next().is_some()
            {
                dirty_submodules.push(path.clone());
            }
            suspects.extend(at.is_some_and(|at| at != recorded).then_some(path));
        }
        let mut nested = untracked.repositories;
        for path in self.new_submodules(&nested)? {
            nested.retain(|other| *other != path);
            if !Repository::open(&repo.path(&path))?.is_clean()? {
                dirty_submodules.push(path.clone());
            }
            suspects.push(path);
        }
        nested.extend(untracked.inner_gits);

        let (tree, changes) = self.stage(&displaced, &mut suspects)?;
        Ok(Snapshot {
            tree,
            changes,
            head: head?,
            untracking,
            nested,
            unstorable,
            dirty_submodules,
            ignored: untracked.ignored,
            exposed: untracked.exposed,
            swept: untracked.swept.into_iter().collect(),
            rules,
            locations,
        })
    }

    /// `git rm --cached` with a new ignore rule is the one use of git's index that is followed.
    fn untracked_and_ignored(&self, rules: &Rules) -> Result<HashSet<BString>> {
        if self.indexes.is_good_published(&self.repo) {
            return Ok(HashSet::new());
        }
        let removed = self.repo.git.call("diff-index --cached -z --name-only --diff-filter=D");
        let removed = removed.id(self.good).output()?.data;
        Ok(records(&removed).filter(|path| rules.ignores(path, false)).map(BString::from).collect())
    }

    fn stage(
        &mut self,
        removed: &[BString],
        updated: &mut [BString],
    ) -> Result<(ObjectId, Vec<Change>)> {
        self.indexes.reset_work()?;
        if removed.is_empty() && updated.is_empty() {
            return Ok((self.good_tree, Vec::new()));
        }
        let git = |words| self.repo.git.call(words).index(&self.indexes.work);
        if !removed.is_empty() {
            git("update-index --force-remove -z --stdin").records(removed).run()?;
        }
        // In order, git appends each new entry instead of shifting the rest.
        updated.sort_unstable();
        git("update-index --add --remove --replace --force-write-index")
            .args(["--ignore-skip-worktree-entries", "-z", "--stdin"])
            .config("core.safecrlf=false")
            .records(updated)
            .run()?;
        self.write_tree()
    }

    fn follow_submodule(&mut self, path: &BString, recorded: ObjectId) -> Result<()> {
        if !self.submodules.contains_key(path) {
            let repo = self.repo.open_related(&self.repo.path(path))?;
            let head = repo.head()?;
            let prefix = with_slash(&[self.prefix(), path].concat(), true);
            let owner = Owner::User { branch: head.branch, prefix };
            let state_dir = self.state_dir.join("modules").join(path_of(path));
            let tree = Self::open_for(owner, repo, state_dir, head.commit.unwrap_or(recorded))?;
            self.submodules.insert(path.clone(), tree);
        }
        Ok(())
    }

    /// Those of `repositories` that `.gitmodules` lists and that have a commit to point to.
    fn new_submodules(&self, repositories: &[BString]) -> Result<Vec<BString>> {
        if repositories.is_empty() {
            return Ok(Vec::new());
        }
        let list =
            self.repo.git.call(r"config -z -f .gitmodules --get-regexp ^submodule\..*\.path$");
        let listed = list.output()?.data;
        let paths = records(&listed).filter_map(|record| Some(record.split_once_str("\n")?.1));
        let has_commit = |path: &BString| {
            let head = Repository::open(&self.repo.path(path)).and_then(|repo| repo.head());
            head.is_ok_and(|head| head.commit.is_some())
        };
        Ok(paths
            .map(BString::from)
            .filter(|path| repositories.contains(path) && has_commit(path))
            .collect())
    }
}

fn is_unreadable(repo: &Repository, path: &[u8]) -> bool {
    let path = repo.path(path);
    rustix::fs::access(&path, Access::READ_OK) == Err(rustix::io::Errno::ACCESS)
        && !path.is_symlink()
}
