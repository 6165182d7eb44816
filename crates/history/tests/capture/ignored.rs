//! Ignored files and folders.

use crate::support::Scene;

const RULES: &str = r"printf '\357\273\277.env\r\nbuild/\r\n*.log\r\n!kept.log\r\n' > .gitignore";

#[test]
fn small_ignored_files_are_private_and_ignored_folders_are_not_walked() {
    let mut scene = Scene::repository(&format!(
        "{RULES}; echo key > .env; mkdir build; echo o > build/o; seq 99 > big.log"
    ));
    scene.limits.ignored_file_bytes = 100;
    let changes = scene.run("git clean -qfdx; mkdir build; echo p > build/p; echo k > kept.log");
    assert_eq!(
        changes,
        [".env: key > - private", "big.log: TooLarge { size: 288 } > - private", "kept.log: - > k"]
    );
    assert_eq!(scene.count("capture_folders"), 1);
}

#[test]
fn rules_come_from_every_place_that_git_reads() {
    let scene = Scene::repository("mkdir d; echo /inner > d/.gitignore");
    scene.sh("echo info > .git/info/exclude; echo users > ../ignore; git config core.excludesFile \"$PWD/../ignore\"");
    let changes = scene.run("touch info users inner d/inner");
    assert_eq!(
        changes,
        ["d/inner: - >  private", "info: - >  private", "inner: - > ", "users: - >  private"]
    );
}

#[test]
fn tracked_files_in_an_ignored_folder_are_recorded() {
    let scene = Scene::repository(&format!(
        "{RULES}; mkdir -p build/a build/b; echo t > build/a/tracked; echo u > build/a/stray"
    ));
    scene.warm_up();
    scene.sh("git add -f build/a/tracked");
    assert_eq!(scene.run("rm -r build"), ["build/a/tracked: t > -"]);
}

#[test]
fn a_command_cannot_hide_its_damage_behind_a_new_rule() {
    let scene = Scene::repository("touch .gitignore");
    scene.sh("mkdir data; echo a > data/a; echo b > data/b");
    scene.warm_up();
    assert_eq!(
        scene.run("rm data/a; echo data > .gitignore"),
        [".gitignore:  > data", "data/a: a > -"]
    );
    assert_eq!(scene.run("echo B > data/b"), [""; 0]);
}

#[test]
fn files_that_stop_being_ignored_are_not_creations() {
    let scene = Scene::repository("echo data > .gitignore; mkdir data; echo a > data/a");
    scene.warm_up();
    assert_eq!(scene.run("rm .gitignore"), [".gitignore: data > -"]);
    assert_eq!(scene.run("rm data/a"), ["data/a: a > -"]);
}

#[test]
fn a_folder_outside_git_has_rules_too() {
    let scene = Scene::folder("echo out > .gitignore; mkdir out node_modules");
    assert_eq!(scene.run("touch out/a node_modules/b c"), ["c: - > "]);
}
