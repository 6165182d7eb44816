//! `kill` ends all of a job, and nothing else.

use super::Shop;
use crate::support::{cannot_run, wait_until};

#[test]
fn the_whole_tree_ends_and_its_neighbour_does_not() {
    let shop = Shop::new();
    if !shop.admit("setsid") {
        return cannot_run("there is no setsid");
    }
    shop.start("neighbour", "hang neighbour");
    let line = r#"
        hang child &
        (setsid hang session > /dev/null 2>&1 &)
        (env -i OUT="$OUT" PATH="$PATH" setsid hang unmarked &)
        (trap '' TERM; hang deaf) &
        hang main"#;
    shop.start("job", line);
    let tree = ["child", "session", "unmarked", "deaf", "main"];
    shop.await_hangs(&tree);
    shop.await_hangs(&["neighbour"]);

    shop.beetail("kill job").run().exits(0).says(&["killed"]);
    assert_eq!(tree.map(|name| shop.still_hangs(name)), [false; 5]);
    assert!(shop.still_hangs("neighbour"));
    assert!(shop.status("job")["leftovers"].is_null());
}

#[test]
fn a_job_may_tidy_up_but_has_not_succeeded() {
    let shop = Shop::new();
    shop.start("job", "trap 'yes | head -c 300000; echo tidy; exit 0' TERM; hang main & wait");
    shop.await_hangs(&["main"]);
    shop.output("kill job");
    shop.beetail("wait job").run().exits(143);
    assert!(shop.log("job").ends_with("tidy\n"));
}

#[test]
fn a_job_can_be_killed_as_it_starts() {
    let shop = Shop::new();
    shop.start("job", "await never");
    shop.output("kill job");
    assert_eq!(shop.status("job")["state"], "killed");
}

#[test]
fn a_silent_daemon_is_ended_and_the_exit_code_stands() {
    let shop = Shop::new();
    shop.finish("job", "hang daemon > /dev/null 2>&1 & exit 3", 3);
    shop.await_hangs(&["daemon"]);
    shop.beetail("follow job").run().exits(3);
    shop.beetail("kill job").run().exits(0).says(&["ended what was left", "exited 3"]);
    wait_until("the daemon ends", || !shop.still_hangs("daemon"));
    shop.beetail("kill job").run().exits(0).says(&["nothing to end", "exited 3"]);
}

#[test]
fn a_job_is_killed_from_a_folder_that_was_deleted() {
    let shop = Shop::new();
    shop.start("job", "hang main");
    shop.await_hangs(&["main"]);
    shop.write("gone/file", "");
    let line = r#"cd gone && rm -r ../gone && "$0" kill job"#;
    shop.program("sh").args(["-c", line, super::BEETAIL]).run().exits(0).says(&["killed"]);
    assert!(!shop.still_hangs("main"));
}
