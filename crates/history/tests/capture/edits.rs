//! Edit tools, which name their paths.

use crate::support::{CROWD, Scene, edit};

fn edited(scene: &Scene, path: impl AsRef<std::path::Path>, script: &str) -> Vec<String> {
    scene.told(scene.turn(&edit(path), script).revision)
}

#[test]
fn only_the_named_path_is_looked_at() {
    let scene = Scene::repository(&format!("{CROWD}; echo a > a"));
    assert_eq!(edited(&scene, scene.path("a"), "echo A > a; rm crowd/1"), ["a: a > A"]);
    assert_eq!(edited(&scene, "a", "true"), [""; 0]);
    assert_eq!((scene.count("capture_folders"), scene.count("blobs")), (0, 2));
    scene.undo();
}

#[test]
fn undoing_a_creation_removes_its_new_folders() {
    let scene = Scene::folder("mkdir old");
    assert_eq!(
        edited(&scene, "old/x/../a/b/new", "mkdir -p old/a/b; echo n > old/a/b/new").len(),
        1
    );
    assert_eq!(
        edited(&scene, "old/c/d/new", "mkdir -p old/c/d; echo n > old/c/d/new"),
        ["old/c/d/new: - > n"]
    );
    scene.undo();
    assert_eq!(scene.sh("ls old"), "a\n");
}

#[test]
fn an_edit_through_a_link_is_recorded_where_it_lands() {
    let scene = Scene::folder(
        "mkdir real; echo a > real/file; ln -s real dir; ln -s dir/file link; ln -s made dangling",
    );
    assert_eq!(edited(&scene, "link", "echo A > link"), ["real/file: a > A"]);
    assert_eq!(edited(&scene, "link", "rm link; echo own > link"), ["link: @dir/file > own"]);
    assert_eq!(edited(&scene, "dangling", "echo m > dangling"), ["made: - > m"]);
}

#[test]
fn nothing_outside_the_workspace_is_read() {
    let scene = Scene::folder("echo secret > ../file; ln -s .. up");
    let outside = scene.home.path().canonicalize().unwrap().join("file");
    for path in ["../file", "up/file"] {
        assert_eq!(
            edited(&scene, path, "echo more >> ../file"),
            [format!("{}: Outside > Outside", outside.display())]
        );
    }
    assert_eq!(edited(&scene, "../file", "true"), [""; 0]);
    assert_eq!(scene.count("blobs"), 0);
}

#[test]
fn git_s_own_files_are_left_out() {
    assert_eq!(
        edited(&Scene::repository("touch a"), ".git/description", "echo x > .git/description"),
        [""; 0]
    );
}

#[test]
fn an_ignored_file_is_private_even_in_an_ignored_folder() {
    let scene =
        Scene::repository(r"printf '.env\nbuild\n' > .gitignore; mkdir build; echo o > build/o");
    assert_eq!(edited(&scene, ".env", "echo key > .env"), [".env: - > key private"]);
    scene.before("agent", &edit("build/o"));
    scene.run("true");
    scene.sh("echo O > build/o");
    assert_eq!(
        scene.told(scene.after("agent", &edit("build/o")).revision),
        ["build/o: o > O private"]
    );
}

#[test]
fn an_edit_that_is_committed_later_is_not_undone() {
    let scene = Scene::repository("echo a > a");
    edited(&scene, "a", "echo A > a");
    scene.sh("git commit -qam edit");
    assert!(!scene.store().undo(&Default::default()).unwrap().is_complete());
    assert_eq!(scene.sh("cat a"), "A\n");
}
