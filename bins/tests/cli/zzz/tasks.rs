//! Working through a checklist.

use super::fixture::{BLOCK, FINISH, Night, WORK};

#[test]
fn a_blocked_or_hopeless_item_is_set_aside_and_tried_again_on_resume() {
    let done = format!("{WORK}; echo DONE: yes");
    let night = Night::new(&[WORK, FINISH, BLOCK, "true", "true", &done]);
    night.write("todo.md", "\u{feff}# List\r\n- [x] old\r\n- [ ] alpha\r\n- [ ] beta\r\n- [ ] gamma\r\n- [ ] delta\r\n");
    let run = night.zzz("--agent-cmd agent --tasks ../todo.md --max-consecutive-noops 2").run();
    run.exits(0).says(&["2 of 4 tasks done, 2 set aside", "no database"]);
    night.assert_iterations(&["committed", "committed", "failed", "noop", "noop", "committed"]);
    for (turn, task) in [(1, "alpha"), (2, "alpha"), (3, "beta"), (4, "gamma"), (6, "delta")] {
        assert!(night.prompt(turn).contains(&format!("# Objective\n\n{task}\n")), "turn {turn}");
    }
    assert!(!night.prompt(4).contains("The last attempt failed"));
    night.zzz("resume").run().exits(0).says(&["4 of 4"]);
}

#[test]
fn a_list_with_nothing_to_do_is_refused_and_one_with_nothing_done_fails() {
    let night = Night::new(&[BLOCK]);
    night.write("todo.md", "- [x] old\n");
    night.zzz("--agent-cmd agent --tasks ../todo.md").run().exits(2).says(&["no unchecked"]);
    night.write("todo.md", "- [ ] new\n");
    night.zzz("--agent-cmd agent --tasks ../todo.md").run().exits(1).says(&["0 of 1"]);
}
