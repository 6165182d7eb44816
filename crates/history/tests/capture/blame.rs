//! Whose change it is.

use history::capture::Call;

use crate::support::{Scene, command, edit};

fn scene() -> Scene {
    let scene = Scene::repository("echo 0 > a; echo 0 > b");
    scene.warm_up();
    scene
}

fn ends(scene: &Scene, who: &str, call: &Call) -> Vec<String> {
    scene.told(scene.after(who, call).revision)
}

#[test]
fn the_user_s_edits_between_calls_are_nobody_s() {
    let scene = scene();
    for (n, call) in [command("sh"), edit("a"), command("sh"), command("sh"), edit("a"), edit("a")]
        .iter()
        .enumerate()
    {
        scene.sh(&format!("echo user{n} | tee a b > new{n}"));
        assert_eq!(
            scene.told(scene.turn(call, "echo agent > a").revision),
            [format!("a: user{n} > agent")]
        );
    }
}

#[test]
fn a_command_is_not_blamed_for_an_edit_tool_in_any_order_of_their_hooks() {
    // Capitals begin a call, small letters end it, and `w` is the edit tool's write.
    for order in ["CEwec", "CEwce", "ECwec", "ECwce", "EwCec"] {
        let scene = scene();
        for step in order.chars() {
            match step {
                'C' => {
                    scene.before("one", &command("cat b"));
                    scene.sh("echo one > a");
                }
                'E' => drop(scene.before("two", &edit("b"))),
                'w' => drop(scene.sh("echo two > b")),
                'c' => {
                    assert_eq!(ends(&scene, "one", &command("cat b")), ["a: 0 > one"], "{order}")
                }
                _ => assert_eq!(ends(&scene, "two", &edit("b")), ["b: 0 > two"], "{order}"),
            }
        }
    }
}

#[test]
fn a_file_that_both_change_is_split_between_them() {
    let scene = scene();
    scene.before("one", &command("sh"));
    scene.sh("echo 1 > a");
    scene.before("two", &edit("a"));
    scene.sh("echo 2 > a");
    assert_eq!(ends(&scene, "two", &edit("a")), ["a: 1 > 2"]);
    scene.sh("echo 0 > a");
    assert_eq!(ends(&scene, "one", &command("sh")), ["a: 0 > 1", "a: 2 > 0"]);
}

#[test]
fn overlapping_commands_take_the_files_that_they_name_and_record_the_rest_once() {
    let (scene, one, two) = (scene(), command("fix ./a"), command("fix 'b'"));
    scene.before("one", &one);
    scene.sh("touch early");
    scene.before("two", &two);
    scene.sh("echo one > a; echo two > b; touch unnamed");
    assert_eq!(ends(&scene, "two", &two), ["b: 0 > two", "unnamed: - > "]);
    assert_eq!(ends(&scene, "one", &one), ["a: 0 > one", "early: - > "]);
}

#[test]
fn a_denied_edit_does_not_hide_the_command_that_does_it_instead() {
    let scene = scene();
    scene.before("agent", &edit("a"));
    scene.before("agent", &command("sed"));
    scene.sh("echo 1 > a");
    assert_eq!(ends(&scene, "agent", &command("sed")), ["a: 0 > 1"]);
    assert_eq!(scene.step(|recorder| recorder.settle(Default::default())).changes, 0);
}

#[test]
fn what_an_undo_writes_during_a_call_is_not_that_call_s() {
    let scene = scene();
    scene.run("echo bad > a; echo bad > b; touch new");
    scene.before("other", &command("build"));
    scene.sh("echo built > out");
    scene.undo();
    scene.sh("echo again > b");
    assert_eq!(ends(&scene, "other", &command("build")), ["b: 0 > again", "out: - > built"]);
}
