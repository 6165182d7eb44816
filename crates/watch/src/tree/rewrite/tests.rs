use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::store::name_for;

const OLD: &[u8] = b"one # note\ntwo\nthree\n";
const NEW: &[u8] = b"one\ntwo\nthree\n";
const SAVE: &[u8] = b"ONE # note\ntwo\nthree\n";

struct Scene {
    dir: tempfile::TempDir,
    journal: Journal,
    source: Source,
}

impl Scene {
    fn new(linked: bool) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let journal = Journal { file: dir.path().join("a.py"), path: dir.path().join("journal") };
        fs::write(&journal.file, OLD).unwrap();
        if linked {
            fs::hard_link(&journal.file, dir.path().join("b.py")).unwrap();
        }
        let source = Source::read(&journal.file, 99).unwrap().unwrap();
        Self { dir, journal, source }
    }

    fn content(&self) -> Vec<u8> {
        fs::read(&self.journal.file).unwrap()
    }

    fn count(&self) -> usize {
        self.dir.path().read_dir().unwrap().count()
    }

    /// The file's content after a recovery, and what was kept beside it.
    fn recovered(&self) -> (Vec<u8>, Option<Vec<u8>>) {
        let kept = recover(&self.journal).unwrap().map(|kept| fs::read(kept).unwrap());
        assert_eq!(self.count(), 1 + usize::from(kept.is_some()));
        (self.content(), kept)
    }
}

#[test]
fn a_save_since_the_reading_stands() {
    for linked in [false, true] {
        let scene = Scene::new(linked);
        fs::write(&scene.journal.file, SAVE).unwrap();
        assert!(!rewrite(&scene.journal, &scene.source, NEW, &mut Replaced::default()).unwrap());
        assert_eq!((&*scene.content(), scene.count()), (SAVE, 1 + usize::from(linked)));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_save_that_has_only_begun_stands() {
    for linked in [false, true] {
        let scene = Scene::new(linked);
        let mut editor = File::options().append(true).open(&scene.journal.file).unwrap();
        assert!(!rewrite(&scene.journal, &scene.source, NEW, &mut Replaced::default()).unwrap());
        editor.write_all(b"four\n").unwrap();
        assert_eq!(scene.content(), [OLD, b"four\n"].concat());
    }
}

fn cut_in_place(content: &[u8], versions: &[&[u8]]) -> (Vec<u8>, Option<Vec<u8>>) {
    let scene = Scene::new(false);
    scene.journal.write(Plan::InPlace { old: OLD.len(), new: NEW.len() }, versions).unwrap();
    fs::write(&scene.journal.file, content).unwrap();
    scene.recovered()
}

#[test]
fn a_write_that_was_cut_at_any_byte_is_finished() {
    let padded = in_place::padded(NEW, OLD.len());
    for cut in 4..=OLD.len() {
        let torn = [&padded[..cut], &OLD[cut..]].concat();
        assert_eq!(cut_in_place(&torn, &[OLD, NEW]), (NEW.into(), None));
    }
    for whole in [OLD, NEW] {
        assert_eq!(cut_in_place(whole, &[OLD, NEW]), (whole.into(), None));
    }
}

#[test]
fn a_save_over_a_cut_write_stands_and_the_old_content_is_kept() {
    assert_eq!(cut_in_place(SAVE, &[OLD, NEW]), (SAVE.into(), Some(OLD.into())));
    assert_eq!(cut_in_place(SAVE, &[OLD, &NEW[..3]]), (SAVE.into(), None));
}

#[test]
fn a_cut_swap_leaves_no_draft_and_loses_no_save() {
    let cut = |file: &[u8], draft: &[u8], mode| {
        let scene = Scene::new(false);
        scene.journal.write(Plan::Swap { old: name_for(OLD), new: name_for(NEW) }, &[]).unwrap();
        let path = swap::draft_of(&scene.journal.file);
        fs::write(&scene.journal.file, file).and_then(|()| fs::write(&path, draft)).unwrap();
        fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        scene.recovered()
    };
    assert_eq!(cut(OLD, &NEW[..5], swap::UNFINISHED), (OLD.into(), None));
    assert_eq!(cut(OLD, NEW, 0o644), (OLD.into(), None));
    assert_eq!(cut(NEW, OLD, 0o644), (NEW.into(), None));
    assert_eq!(cut(NEW, SAVE, 0o644), (SAVE.into(), None));
    assert_eq!(cut(b"later\n", SAVE, 0o644), (b"later\n".into(), Some(SAVE.into())));
}

#[test]
#[cfg(target_os = "linux")]
fn a_write_in_place_gives_way_to_a_writer_that_came_during_the_backup_but_not_to_a_reader() {
    for is_writer in [true, false] {
        let scene = Scene::new(true);
        let _other =
            File::options().read(true).append(is_writer).open(&scene.journal.file).unwrap();
        assert_eq!(in_place::overwrite(&scene.journal, OLD, NEW).unwrap(), !is_writer);
        assert_eq!(scene.content(), if is_writer { OLD } else { NEW });
    }
}
