//! `wait` and `follow`.

use serde_json::{Value, json};

use super::{BEETAIL, Shop};

#[test]
fn a_timeout_leaves_the_job_running() {
    let shop = Shop::new();
    shop.start("job", "await never");
    for more in ["", "--for ready"] {
        shop.beetail("wait job --timeout 20ms").words(more).run().exits(124).says(&["running"]);
    }
}

#[test]
fn a_pattern_matches_displayed_text_before_its_line_ends() {
    let shop = Shop::new();
    shop.start("job", r"echo up; printf '\033[32mrea'; await go; printf 'dy\033[0m'; await never");
    let waiting = shop.beetail("wait job --json --for ^ready$").spawn();
    shop.output("wait job --for rea");
    shop.release("go");
    let answer: Value = waiting.finish().exits(0).stdout.parse().unwrap();
    assert_eq!(answer["match"], json!({"number": 2, "text": "ready"}));
}

#[test]
fn a_pattern_is_awaited_from_a_server_in_the_background() {
    let shop = Shop::new();
    shop.finish("job", "(await go; echo ready; await never) &", 0);
    shop.beetail("wait job --for ready --timeout 0").run().exits(124);
    shop.release("go");
    shop.beetail("wait job --for ready").run().exits(0).says(&["L1: ready"]);
}

#[test]
fn a_pattern_that_never_comes_is_a_failure() {
    let shop = Shop::new();
    for (line, code) in [("echo no", 1), ("exit 9", 9)] {
        shop.start("job", line);
        shop.beetail("wait job --for ready").run().exits(code).says(&["no line matched"]);
    }
    shop.beetail("wait job --for (").run().exits(2).says(&["bad pattern"]);
}

#[test]
fn follow_shows_each_line_once_and_whole() {
    let shop = Shop::new();
    shop.start("job", r"printf 'one\ntest x'; await go; printf ' FAILED\n\033[2Jlast'; exit 4");
    let line = r#"exec "$0" follow job > "$OUT/shown""#;
    let mut follow = shop.program("sh").args(["-c", line, BEETAIL]).spawn();
    follow.wait_until("a line is shown", |_| shop.out("shown").as_deref() == Some("one\n"));
    shop.release("go");
    follow.finish().exits(4).says(&["exited 4"]);
    assert_eq!(shop.out("shown").unwrap(), "one\ntest x FAILED\nlast\n");
}

#[test]
fn follow_ends_with_its_reader() {
    let shop = Shop::new();
    shop.start("job", "echo one; await never");
    let piped = shop.program("sh").args(["-c", r#""$0" follow job | head -n 1"#, BEETAIL]).run();
    assert_eq!((&*piped.stdout, &*piped.stderr), ("one\n", ""));
}

#[test]
fn a_pattern_may_start_with_a_hyphen() {
    let shop = Shop::new();
    shop.start("job", "echo ' --- FAIL: TestParse'");
    shop.beetail("wait job --for").arg("--- FAIL").run().exits(0).says(&["TestParse"]);
}

#[test]
fn a_timeout_holds_while_a_costly_pattern_works_through_the_log() {
    let shop = Shop::new();
    shop.write("output", "working\n".repeat(10_000) + "ready\n");
    shop.finish("job", "cat output", 0);
    shop.beetail("wait job --timeout 0 --for ready|x.{900}").run().exits(124);
    shop.beetail("wait job --timeout 0 --for ready").run().exits(0);
}
