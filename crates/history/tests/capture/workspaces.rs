//! Which folders are recorded at all.

use history::capture::{Limits, Recorder, Workspace};
use history::{Error, Store};

use crate::support::{CROWD, Scene, command, session};

#[test]
fn the_workspace_is_the_nearest_work_tree_or_else_the_folder() {
    let scene = Scene::repository(
        "mkdir -p a/b ../plain/inner; touch file; git init -q ..; ln -s work/a ../link",
    );
    let home = scene.home.path().canonicalize().unwrap();
    let find = |start: &str| Workspace::find(&home.join(start), Some(&home));
    for (start, root, is_git) in
        [("work/a/b", "work", true), ("link", "work", true), ("plain/inner", "plain/inner", false)]
    {
        let found = find(start).unwrap();
        assert_eq!((found.root(), found.is_git()), (&*home.join(root), is_git));
    }
    for start in [".", "..", "/"] {
        assert!(matches!(find(start), Err(Error::NotAProject(_))), "{start}");
    }
}

#[test]
fn a_huge_folder_is_refused_before_anything_is_copied_unless_it_is_a_work_tree() {
    let few = [
        Limits { copied_files: 20, ..Limits::default() },
        Limits { copied_bytes: 20, ..Limits::default() },
    ];
    for limits in few {
        let scene = Scene::folder(CROWD);
        let before =
            || Recorder::new(&scene.store(), limits).before(&session("agent"), &command("ls"));
        assert!(matches!(before(), Err(Error::HugeFolder { .. })));
        assert_eq!(scene.count("blobs"), 0);
        scene.sh("git init -q");
        assert_eq!(before().unwrap().warnings.len(), 1);
    }
}

#[test]
fn a_store_inside_the_workspace_does_not_record_itself() {
    let scene = Scene::folder("true");
    let store = Store::open(scene.path("store"), scene.path("")).unwrap();
    let running =
        Recorder::new(&store, scene.limits).start(&session("run"), &command("sh")).unwrap();
    scene.sh("touch new");
    assert_eq!(running.finish().unwrap().changes, 1);
}
