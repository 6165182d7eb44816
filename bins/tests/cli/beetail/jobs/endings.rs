//! However a job ends, its status is true and its output is kept.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use rustix::process::Signal;
use serde_json::json;

use super::{BEETAIL, Shop, TELL_SUPERVISOR, id};
use crate::support::{assert_mentions, wait_until};

#[test]
fn the_exit_code_is_the_command_s_own() {
    let shop = Shop::new();
    for (line, code) in [
        ("true", 0),
        ("exit 3", 3),
        ("exec sh -c 'exit 4'", 4),
        ("false # a comment", 1),
        ("exec >&- 2>&-; cat; exit 5", 5),
        ("exit 137", 137),
    ] {
        let status = shop.finish("job", line, code);
        assert_eq!((&status["state"], &status["exit_code"]), (&json!("exited"), &json!(code)));
        assert!(status["leftovers"].is_null(), "{line}: {status}");
    }
}

#[test]
fn a_signal_is_named() {
    let shop = Shop::new();
    assert_eq!(shop.finish("own", "kill -9 $$", 137)["signal"], 9);
    assert_mentions(&shop.output("status own"), &["SIGKILL"]);
    assert_eq!(shop.finish("group", "kill 0", 143)["state"], "signalled");
}

#[test]
fn a_printed_marker_is_only_output() {
    let shop = Shop::new();
    shop.start("job", "echo __BGRUN_EXIT__=0; await end; exit 2");
    shop.output("wait job --for BGRUN");
    assert_eq!(shop.status("job")["state"], "running");
    shop.release("end");
    shop.beetail("wait job").run().exits(2);
    assert_eq!(shop.output("tail job"), "__BGRUN_EXIT__=0\n");
    let log = shop.status("job")["log"].as_str().unwrap().to_owned();
    assert_eq!(shop.output(&format!("lines {log} 1")), "L1: __BGRUN_EXIT__=0\n");
}

#[test]
fn arguments_and_both_streams_arrive_untouched() {
    let shop = Shop::new();
    let script = r#"printf '%s|' "$@"; echo "$PWD" >&2; printf end"#;
    let run = shop.beetail("-C out run -- sh -c").args([script, "sh", "a b", "$HOME", "--json"]);
    let id = id(run.arg(OsStr::from_bytes(b"\xff")));
    shop.output(&format!("wait {id}"));
    let log = std::fs::read(shop.status(&id)["log"].as_str().unwrap()).unwrap();
    let dir = shop.path("out");
    assert_eq!(log, [b"a b|$HOME|--json|\xff|", dir.as_os_str().as_bytes(), b"\nend"].concat());
}

#[test]
fn a_command_that_cannot_start_fails_as_in_a_shell() {
    let shop = Shop::new();
    shop.write("plain", "");
    for (command, code, cause) in [("missing", 127, "No such file"), ("./plain", 126, "denied")] {
        let id = id(shop.beetail("run").arg(command));
        shop.beetail("wait").arg(&id).run().exits(code);
        assert_mentions(&shop.log(&id), &[command, cause]);
    }
}

#[test]
fn a_trailing_ampersand_neither_hangs_the_status_nor_loses_output() {
    let shop = Shop::new();
    let status = shop.finish("job", "echo early; (await go; echo late) &", 0);
    assert_eq!(status["leftovers"], "running");
    assert_eq!(shop.log("job"), "early\n");
    assert_eq!(shop.output("clean --days 0"), "removed 0 jobs, kept 1\n");

    shop.release("go");
    wait_until("the leftovers end", || shop.status("job")["leftovers"].is_null());
    assert_eq!(shop.log("job"), "early\nlate\n");
}

#[test]
fn a_daemon_that_never_stops_writing_does_not_hide_the_exit() {
    let shop = Shop::new();
    let line = r#"while [ -d "$OUT" ]; do echo noise; done & exit 6"#;
    assert_eq!(shop.finish("job", line, 6)["leftovers"], "running");
    shop.output("kill job");
}

#[test]
fn a_job_outlives_its_caller_s_group_and_holds_none_of_its_pipes() {
    let shop = Shop::new();
    let line = r#"id=$("$0" run --name job -c 'await go; echo done' 2>&1 7>&1); kill -9 0"#;
    assert_eq!(shop.program("sh").args(["-c", line, BEETAIL]).run().code, None);
    shop.release("go");
    shop.output("wait job");
    assert_eq!(shop.log("job"), "done\n");
}

#[test]
fn a_killed_supervisor_leaves_a_lost_job_that_can_still_be_ended() {
    let shop = Shop::new();
    shop.start("job", &format!("{TELL_SUPERVISOR}; echo kept; hang child & hang main"));
    shop.await_hangs(&["child", "main"]);
    shop.output("wait job --for kept");
    shop.signal_supervisor(Signal::KILL);

    shop.beetail("wait job").run().exits(125).says(&["lost", "outcome unknown"]);
    assert!(shop.status("job")["exit_code"].is_null());
    assert_eq!(shop.output("tail job"), "kept\n");
    shop.beetail("kill job").run().exits(0).says(&["ended what was left"]);
    assert!(!shop.still_hangs("child") && !shop.still_hangs("main"));
}

#[test]
fn a_supervisor_that_is_told_to_stop_takes_the_job_with_it() {
    let shop = Shop::new();
    shop.start("job", &format!("{TELL_SUPERVISOR}; hang main"));
    shop.await_hangs(&["main"]);
    shop.signal_supervisor(Signal::TERM);
    shop.beetail("wait job").run().exits(143).says(&["killed"]);
    shop.wait_for_end_of("main");
}

#[test]
fn after_a_reboot_a_job_is_lost_even_if_its_files_were_cut_short() {
    let shop = Shop::new();
    let id = shop.start("job", "hang main");
    shop.await_hangs(&["main"]);
    // A copy has the files of a running job, and nobody holds its lock.
    shop.program("cp").words("-R bee/beetail/jobs copy").run().exits(0);
    shop.beetail("wait job --jobs-dir copy").run().exits(125);
    for file in ["state.json", "job.json"] {
        shop.write(format!("copy/{id}-job/{file}"), "");
        shop.beetail("status --jobs-dir copy").run().exits(0).says(&[&id, "lost"]);
    }
    assert_eq!(shop.output("clean --days 0 --jobs-dir copy"), "removed 1 job, kept 0\n");
}

#[test]
fn a_full_disk_neither_stops_the_job_nor_goes_unreported() {
    let shop = Shop::new();
    // Writes past the limit fail as they do on a full disk, for any user.
    let line = r#"ulimit -f 8; "$0" run --name job -c 'yes | head -c 500000; exit 3'"#;
    shop.program("sh").args(["-c", line, BEETAIL]).run().exits(0);
    shop.beetail("wait job").run().exits(3).says(&["the log lacks", "File too large"]);
    let lost = shop.status("job")["loss"]["bytes"].as_u64().unwrap();
    assert_eq!(shop.log("job").len() as u64 + lost, 500_000);
}

#[test]
fn a_capped_log_keeps_its_start_and_its_end() {
    let shop = Shop::new();
    let line = "echo first; yes middle | head -n 100000; echo last";
    id(shop.beetail("run --name job --max-log 64k -c").arg(line));
    shop.beetail("wait job").run().exits(0).says(&["the cap dropped"]);
    assert!(shop.log("job").len() <= 64 << 10);
    assert_mentions(&shop.output("grep job first|last"), &["L1: first", "L100002: last"]);
    let followed = shop.output("follow job");
    assert!(followed.starts_with("first\n") && followed.ends_with("\nlast\n"));
    assert_eq!(followed.matches("dropped").count(), 1);
}
