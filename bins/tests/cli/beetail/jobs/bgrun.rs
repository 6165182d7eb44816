//! Jobs that the `bgrun` extension left in the folder.

use super::Shop;
use crate::support::cannot_run;

const JOBS: &str = "bee/beetail/jobs";

#[test]
fn the_final_marker_is_the_status_and_not_content() {
    let shop = Shop::new();
    let id = "unit-tests-1700000000-4194999";
    shop.write(format!("{JOBS}/{id}.log"), "__BGRUN_EXIT__=0\nfailed\n\n__BGRUN_EXIT__=7\n");
    shop.beetail("wait unit-tests").run().exits(7).says(&[id]);
    assert_eq!(shop.output("tail unit"), "__BGRUN_EXIT__=0\nfailed\n");
    assert_eq!(shop.output("clean --days 0"), "removed 1 job, kept 0\n");
}

#[test]
fn a_pid_that_has_passed_to_another_process_is_neither_the_job_nor_signalled() {
    let shop = Shop::new();
    let mut stranger = shop.program("await").arg("never").spawn();
    shop.write(format!("{JOBS}/old-1700000000-{}.log", stranger.id()), "cut short\n");
    assert_eq!(shop.status("old")["state"], "lost");
    shop.beetail("kill old").run().exits(0).says(&["nothing to end"]);
    assert!(!stranger.has_ended());
}

#[test]
fn one_that_still_runs_can_be_awaited_but_not_killed() {
    if !cfg!(target_os = "linux") {
        return cannot_run("the stand-in for bgrun leads no session");
    }
    let shop = Shop::new();
    shop.write(format!("{JOBS}/.keep"), "");
    let line = format!(
        r#"exec > {JOBS}/live-1700000000-$$.log; : > "$OUT/up"
        await go; printf '\n__BGRUN_EXIT__=3\n'"#
    );
    let _job = shop.program("sh").args(["-c", &line]).spawn();
    shop.await_hangs(&["up"]);
    assert_eq!(shop.status("live")["state"], "running");
    shop.beetail("kill live").run().exits(1).says(&["started by bgrun"]);
    shop.release("go");
    shop.beetail("wait live").run().exits(3);
}
