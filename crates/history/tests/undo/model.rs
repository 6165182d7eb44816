//! Random sequences of agent edits, user edits, commits, undos and redos, checked against a model
//! in memory.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use fastrand::Rng;
use history::capture::{Call, Limits, Recorder, Scope, Session};
use history::{Error, Outcome, Policy, RevisionId, Status};

use crate::support::*;

const NAMES: [&str; 4] = ["a", "b", "d/c", "d/e/f"];
/// Few, so that files often return to an earlier state.
const ENTRIES: [Entry; 7] = [
    Entry::Absent,
    Entry::File("", 0o644),
    Entry::File("one\n", 0o644),
    Entry::File("two\r\n", 0o644),
    Entry::File("\0three", 0o644),
    Entry::File("four\n", 0o755),
    Entry::Link("nowhere"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Entry {
    #[default]
    Absent,
    File(&'static str, u32),
    Link(&'static str),
}

type Files = [Entry; NAMES.len()];

#[derive(Debug)]
struct Edit {
    before: Entry,
    after: Entry,
    /// What HEAD had for the file at the time.
    committed: Entry,
    status: Status,
}

struct Model {
    scene: Scene,
    rng: Rng,
    disk: Files,
    head: Files,
    revisions: Vec<(RevisionId, BTreeMap<usize, Edit>)>,
}

/// How often each kind of outcome was met, so that the test cannot pass by meeting none.
type Tally = BTreeMap<String, usize>;

fn put(path: &Path, entry: Entry) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path).unwrap();
    }
    match entry {
        Entry::Absent => {}
        Entry::Link(target) => symlink(target, path).unwrap(),
        Entry::File(text, mode) => {
            fs::write(path, text).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
        }
    }
}

impl Model {
    fn edit(&mut self, file: usize) {
        self.disk[file] = self.rng.choice(ENTRIES).unwrap();
        put(&self.scene.path(NAMES[file]), self.disk[file]);
    }

    fn commit(&mut self) {
        self.scene.sh("git add -A; git commit -q --allow-empty -m step");
        self.head = self.disk;
    }

    fn wipe(&mut self) {
        self.scene.sh("umask 022; git reset -q --hard; git clean -qfd");
        self.disk = self.head;
    }

    /// One turn of an agent, with one tool call in it.
    fn agent(&mut self, scope: Scope, act: impl FnOnce(&mut Self)) {
        let (before, head, store) = (self.disk, self.head, open(self.scene.home.path()));
        let recorder = Recorder::new(&store, Limits::default());
        let session = Session { id: "model".into(), ..Session::default() };
        let call = Call { id: self.rng.u64(..).to_string(), description: "step".into(), scope };
        recorder.begin_turn(&session, "go on").unwrap();
        recorder.before(&session, &call).unwrap();
        act(self);
        let revision = recorder.after(&session, &call).unwrap().revision;
        recorder.end_turn(&session, "").unwrap();

        let edit = |file: usize| {
            let edit = Edit {
                before: before[file],
                after: self.disk[file],
                committed: head[file],
                status: Status::Active,
            };
            (edit.before != edit.after).then_some((file, edit))
        };
        let edits: BTreeMap<_, _> = (0..NAMES.len()).filter_map(edit).collect();
        assert_eq!(revision.is_some(), !edits.is_empty(), "{edits:?}");
        self.revisions.extend(revision.map(|revision| (revision, edits)));
    }

    fn reverse(&mut self, is_undo: bool, tally: &mut Tally) {
        let recent = self.revisions.len().saturating_sub(3)..self.revisions.len();
        let Some(index) = self.rng.choice(recent) else { return };
        let (revision, edits) = &mut self.revisions[index];
        let store = &self.scene.store;
        let result = if is_undo { store.undo(&of(*revision)) } else { store.redo(&of(*revision)) };
        let open: Vec<_> = edits
            .iter_mut()
            .filter(|(_, edit)| (edit.status == Status::Reverted) != is_undo)
            .collect();
        if open.is_empty() {
            return assert!(
                matches!(result, Err(Error::NothingToUndo | Error::NothingToRedo)),
                "{result:?}"
            );
        }
        let files = result.unwrap().files;
        assert!(
            files.iter().map(|file| &file.path).eq(open.iter().map(|(file, _)| NAMES[**file])),
            "{files:?}"
        );

        for ((&file, edit), report) in open.into_iter().zip(files) {
            let (from, to) =
                if is_undo { (edit.after, edit.before) } else { (edit.before, edit.after) };
            let was_superseded = edit.status == Status::Superseded;
            let head_moved = is_undo && self.head[file] != edit.committed;
            if was_superseded || head_moved && self.head[file] == edit.after {
                assert_eq!(report.outcome, COMMITTED, "{edit:?}");
            }
            if report.outcome == COMMITTED {
                assert!(was_superseded || head_moved && self.head[file] != edit.before, "{edit:?}");
                edit.status = Status::Superseded;
            } else if [from, to].contains(&self.disk[file]) {
                assert!(matches!(report.outcome, Outcome::Done(_)), "{report:?} {edit:?}");
                self.disk[file] = to;
                edit.status = if is_undo { Status::Reverted } else { Status::Restored };
                if !is_undo {
                    edit.committed = self.head[file];
                }
            } else {
                assert!(matches!(report.outcome, Outcome::Skipped(_)), "{report:?} {edit:?}");
            }
            *tally.entry(format!("{:?}", report.outcome)).or_default() += 1;
        }
    }

    fn step(&mut self, tally: &mut Tally) {
        let (file, other) = (self.rng.usize(..NAMES.len()), self.rng.usize(..NAMES.len()));
        match self.rng.u8(..20) {
            0..3 => self.agent(Scope::Paths(vec![NAMES[file].into()]), |model| model.edit(file)),
            3..6 => self.agent(Scope::Tree, |model| {
                [file, other].into_iter().for_each(|file| model.edit(file))
            }),
            6 => self.agent(Scope::Tree, |model| {
                model.edit(file);
                model.commit();
            }),
            7 => self.agent(Scope::Tree, Self::wipe),
            8..10 => self.edit(file),
            10 => self.commit(),
            11 => drop(self.scene.store.compact(&Policy::default()).unwrap()),
            12..17 => self.reverse(true, tally),
            _ => self.reverse(false, tally),
        }
    }

    fn check_disk(&self) {
        for (name, entry) in NAMES.into_iter().zip(self.disk) {
            match entry {
                Entry::Absent => assert!(!self.scene.exists(name), "{name}"),
                Entry::Link(target) => {
                    assert_eq!(fs::read_link(self.scene.path(name)).unwrap(), Path::new(target))
                }
                Entry::File(text, mode) => {
                    assert_eq!((&*self.scene.text(name), self.scene.mode(name)), (text, mode))
                }
            }
        }
    }
}

/// `MODEL_SEEDS=500` searches further.
#[test]
fn random_sequences_follow_the_model() {
    let mut tally = Tally::new();
    for seed in 0..std::env::var("MODEL_SEEDS").map_or(4, |count| count.parse().unwrap()) {
        let (scene, rng) = (Scene::repository("touch untouched"), Rng::with_seed(seed));
        let mut model = Model {
            scene,
            rng,
            disk: Files::default(),
            head: Files::default(),
            revisions: Vec::new(),
        };
        for step in 0..60 {
            println!("seed {seed}, step {step}: {:?}", model.disk);
            model.step(&mut tally);
            model.check_disk();
        }
        assert!(model.scene.store.verify().unwrap().is_sound());
    }
    for outcome in [RESTORED, REMOVED, EDITED, COMMITTED] {
        assert!(tally.contains_key(&format!("{outcome:?}")), "{outcome:?} is not among {tally:?}");
    }
}
