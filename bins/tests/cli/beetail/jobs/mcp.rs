//! `beetail mcp`, as a client sees it, and `install`.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::Shop;
use crate::support::{McpClient, assert_mentions};

#[test]
fn an_agent_runs_a_job_and_reads_each_line_once() {
    let shop = Shop::new();
    let mut client = McpClient::connect(shop.beetail("mcp"));
    let command = "echo one; await go; echo 'a.c:3: error: no'; exit 2";
    let started = client.call("bgrun", json!({"command": command, "name": "build"}));
    let job = || json!({"id": started.strip_prefix("started: ").unwrap()});
    client.call("bgwait", json!({"id": "build", "pattern": "one"}));
    assert_eq!(client.call("bgtail", job()), "one\n[job running]");
    let quiet = "no new lines since last read — log at 1 line [job running]";
    assert_eq!(client.call("bgtail", job()), quiet);
    assert_mentions(&client.call("bgstatus", json!({})), &["(build): running"]);

    shop.release("go");
    assert_mentions(&client.call("bgwait", job()), &["exited 2", "bgdigest"]);
    let news = "+1 new line since last read — log at 2 lines\na.c:3: error: no\n[job exited 2]";
    assert_eq!(client.call("bgtail", job()), news);
    assert_mentions(&client.call("bggrep", job()), &["L2: a.c:3"]);
    assert_mentions(&client.call("bgdigest", job()), &["a.c:3", "[job exited 2]"]);
    assert_eq!(client.call("bglines", json!({"id": "build", "range": "1"})), "L1: one\n");
    assert_mentions(&client.call("bgstatus", json!({})), &["no job is running", "1 finished"]);
    assert_mentions(&client.call("bgstatus", json!({"includeDone": true})), &["exited 2"]);
    assert_eq!(client.call("bgclean", json!({"days": 0})), "removed 1 job, kept 0");
    client.close();
}

#[test]
fn counts_are_clamped() {
    let shop = Shop::new();
    shop.finish("job", "echo one; echo two", 0);
    let mut client = McpClient::connect(shop.beetail("mcp"));
    assert_mentions(&client.call("bgtail", json!({"id": "job", "lines": -5})), &["1-1]…\ntwo\n"]);
    let mut grep = |context: f64| {
        client.call("bggrep", json!({"id": "job", "pattern": "two", "context": context}))
    };
    assert_eq!([-1.0, 1.0].map(|context| grep(context).contains("L1: one")), [false, true]);
}

#[test]
fn each_server_is_its_own_reader_unless_it_is_named() {
    let shop = Shop::new();
    shop.finish("job", "echo line", 0);
    let sees_the_line = ["mcp", "mcp", "mcp --reader me", "mcp --reader me"].map(|words| {
        McpClient::connect(shop.beetail(words))
            .call("bgtail", json!({"id": "job"}))
            .starts_with("line\n")
    });
    assert_eq!(sees_the_line, [true, true, true, false]);
}

#[test]
fn another_agent_s_job_is_not_taken_for_one_s_own() {
    let shop = Shop::new();
    shop.write("project/.git", "");
    let mut client = McpClient::connect(shop.beetail("-C project mcp"));
    client.call("bgrun", json!({"command": "hang ours", "name": "tests"}));
    shop.output("-C project run --name tests hang theirs");
    shop.finish("elsewhere", "true", 0);
    shop.await_hangs(&["ours", "theirs"]);
    client.call("bgkill", json!({"id": "tests"}));
    assert_eq!(["ours", "theirs"].map(|name| shop.still_hangs(name)), [false, true]);
    assert_eq!(client.call("bgclean", json!({"days": 0})), "removed 1 job, kept 2");
    assert_eq!(client.call("bgclean", json!({"days": 0, "all": true})), "removed 1 job, kept 1");
}

#[test]
fn a_wait_blocks_no_other_call_and_ends_with_the_connection() {
    let shop = Shop::new();
    shop.start("job", "hang main");
    shop.await_hangs(&["main"]);
    let mut client = McpClient::connect(shop.beetail("mcp"));
    let wait = json!({"name": "bgwait", "arguments": {"id": "job", "timeout": 3000}});
    let withdrawn = client.send("tools/call", wait.clone());
    client.send("tools/call", wait);
    assert_mentions(&client.call("bgwait", json!({"id": "job", "timeout": 0})), &["timed out"]);
    client.write(json!({"method": "notifications/cancelled", "params": {"requestId": withdrawn}}));
    client.close();
    assert!(shop.still_hangs("main"));
}

#[test]
fn only_jobs_and_configured_folders_can_be_read() {
    let shop = Shop::new();
    for file in ["private/key", "logs-old/a.log", "bee/beetail/jobs/notes", "logs/deep/a.log"] {
        shop.write(file, "text\n");
    }
    let log = shop.finish("job", "true", 0)["log"].as_str().unwrap().to_owned();
    std::fs::remove_file(&log).unwrap();
    for link in ["logs/link", &log, "bee/beetail/jobs/x-1700000000-4194999.log"] {
        symlink(shop.path("private/key"), shop.path(link)).unwrap();
    }
    symlink("private", shop.path("linked")).unwrap();
    shop.write("xdg/config/bee/beetail.toml", "log-dir = ['logs', 'linked']");

    let mut client = McpClient::connect(shop.beetail("mcp"));
    assert_eq!(client.call("bgtail", json!({"id": "logs/deep/a.log"})), "text\n");
    let refused = "private/key private/missing logs/../private/key logs/link logs-old/a.log \
        linked/key bee/beetail/jobs/notes job x";
    for id in refused.split(' ') {
        for tool in ["bgtail", "bggrep", "bgdigest"] {
            let refusal = client.try_call(tool, json!({"id": id})).unwrap_err();
            assert_mentions(&refusal, &["neither a job nor a file in a configured folder"]);
        }
        assert!(client.try_call("bglines", json!({"id": id, "range": "1"})).is_err());
    }
    assert!(client.try_call("bgwait", json!({"id": "job", "pattern": "text"})).is_err());
}

#[test]
fn bad_input_is_an_error_that_names_the_cause() {
    let shop = Shop::new();
    shop.finish("job", "true", 0);
    let mut client = McpClient::connect(shop.beetail("mcp"));
    for (tool, arguments, cause) in [
        ("bgrun", json!({}), "`command`"),
        ("bgrun", json!({"command": "a\0b"}), "NUL"),
        ("bgtail", json!({"id": "job", "lines": "many"}), "lines"),
        ("bggrep", json!({"id": "job", "regex": "a"}), "`regex`"),
        ("bggrep", json!({"id": "job", "pattern": "("}), "bad pattern"),
        ("bglines", json!({"id": "job", "range": "9-1"}), "ends before"),
        ("bgwait", json!({"id": "job", "timeout": -1}), "timeout"),
        ("bgkill", json!({"id": "other"}), "no job `other`"),
    ] {
        assert_mentions(&client.try_call(tool, arguments).unwrap_err(), &[cause]);
    }
    assert_eq!(client.ask("tools/call", json!({"name": "other"}))["error"]["code"], -32602);
    shop.beetail("mcp").run().exits(0);
}

#[test]
fn install_approves_exactly_the_tools_that_only_read() {
    let shop = Shop::new();
    let listed = McpClient::connect(shop.beetail("mcp")).ask("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    for (agent, file) in [
        ("claude", ".claude/settings.json"),
        ("codex", ".codex/config.toml"),
        ("gemini", ".gemini/policies/beetail-read-only.toml"),
    ] {
        shop.beetail("install").arg(agent).run().exits(0);
        let read = || std::fs::read_to_string(shop.path("home").join(file)).unwrap_or_default();
        for tool in tools {
            let approved = read().contains(tool["name"].as_str().unwrap());
            assert_eq!(tool["annotations"]["readOnlyHint"], approved, "{agent}: {tool}");
        }
        assert!(read().contains("bgtail") && !read().contains("bgrun"));
        shop.beetail("uninstall").arg(agent).run().exits(0);
        assert_eq!(read(), "");
    }
}
