//! `log`, `show`, `diff` and `audit`.

use serde_json::{Value, json};

use super::{Desk, edit};

#[test]
fn the_log_is_newest_first_and_can_be_narrowed() {
    let desk = Desk::new();
    desk.ok("log").says(&["nothing is recorded"]);
    assert!(!desk.path("bee").exists(), "looking made a store");
    desk.ok("run -- rm a");
    desk.agent("mkdir d; echo x > d/c; echo x > b");
    let ids = |words| desk.json(words).iter().map(|it| it["id"].clone()).collect::<Value>();
    assert_eq!(ids("log"), json!([2, 1]));
    assert_eq!(ids("log -n 1"), json!([2]));
    assert_eq!(ids("log a"), json!([1]));
    assert_eq!(ids("log d"), json!([2]));
    assert_eq!(ids("log --since 0"), json!([]));
    assert_eq!(desk.ok("log --files --since 1h").stdout, "a\nb\nd/c\n");
    assert_eq!(desk.ok("").says(&["rm a", "work", "d/c"]).stdout, desk.ok("log").stdout);
    desk.refuses("show 9", &["no revision 9", "beehist log"]);
}

#[test]
fn a_diff_is_a_patch_that_git_applies() {
    let desk = Desk::new();
    desk.git().commit(r"printf 'one\r\ntwo\r\n' > dos");
    desk.agent(r"printf x > a; rm b; echo c > 'new c'; : > empty; printf 'one\r\n2\r\n' > dos; chmod +x dos");
    desk.user("beehist diff > ../patch; git apply -R ../patch");
    desk.git().assert_clean();
    assert!(!desk.ok("diff 1 a").stdout.contains("dos"));
    desk.refuses("diff 1 other", &["other"]);
}

#[test]
fn a_diff_does_not_credit_the_agent_with_the_user_s_lines() {
    let desk = Desk::new();
    desk.tool("s", &edit("1", "a"), "echo one >> a");
    desk.tool("s", &edit("2", "a"), "echo two >> a");
    desk.user("echo mine >> a");
    desk.tool("s", &edit("3", "a"), "echo three >> a");
    desk.ok("diff").says(&["+one\n+two\n", " mine\n+three\n"]);
}

#[test]
fn names_and_prompts_cannot_control_the_terminal() {
    let desk = Desk::new();
    let script = r#"echo x > "$(printf 'a\033[2J\nb')""#;
    desk.beehist("run -m").arg("\x1b]0;title\x07hi").args(["sh", "-c", script]).run().exits(0);
    for command in ["log", "show", "diff", "undo", "audit"] {
        let output = desk.ok(command).says(&[r#"a\033[2J\nb"#]);
        assert!(!(output.stdout + &output.stderr).contains('\x1b'), "{command}");
    }
}

#[test]
fn the_audit_has_every_write_and_refusal_with_its_caller() {
    let desk = Desk::new();
    desk.agent("echo x > a; echo x > b");
    desk.user("echo mine > b");
    desk.refuses("undo", &[]);
    desk.ok("redo");
    let audit = desk.json("audit");
    let outcomes = |at: usize| -> Value {
        audit[at]["files"].as_array().unwrap().iter().map(|it| it["outcome"].clone()).collect()
    };
    assert_eq!([outcomes(0), outcomes(1)], [json!(["restored"]), json!(["restored", "skipped"])]);
    assert_eq!(audit[1]["caller"], "beehist undo");
    assert_ne!(audit[1]["backtrace"], "");
    desk.ok("audit").says(&["redo", "skipped", "since"]);
}

#[test]
fn git_applies_the_patch_of_a_file_that_became_a_link_or_has_a_blank_in_its_name() {
    let desk = Desk::new();
    desk.agent("ln -sf b a; echo new > 'c d'");
    desk.user("beehist diff | git apply --reverse");
    desk.git().assert_clean();
}
