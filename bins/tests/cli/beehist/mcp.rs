//! `beehist mcp`, as an agent sees it.

use serde_json::{Value, json};

use super::{Desk, edit};
use crate::support::{McpClient, assert_mentions};

#[test]
fn an_agent_lists_views_and_reverts_but_never_sees_private_content() {
    let desk = Desk::new();
    desk.git().commit("echo '.env*' > .gitignore");
    desk.user("echo KEY=old-secret > .env; echo KEY=moved-secret > .env.local");
    let script = "echo KEY=new-secret > .env; mv .env.local moved; echo x > a; echo x > b";
    desk.beehist("run -- sh -c").arg(script).run().exits(0);
    desk.user("echo mine > b");

    let mut client = McpClient::connect(desk.beehist("mcp"));
    let heard = [
        client.call("list_changes", json!({})),
        client.call("view_changes", json!({"revision": 1})),
        client.call("view_changes", json!({"revision": 1, "paths": ["moved"]})),
        client.call("revert_changes", json!({"revision": 1, "merge": true})),
    ]
    .concat();
    assert_mentions(&heard, &[".env", "private", "-a\n+x\n", "skipped   b"]);
    assert!(!heard.contains("secret"), "{heard}");
    assert_eq!(desk.user("cat .env a b"), "KEY=old-secret\na\nmine");
    assert_mentions(desk.json("audit")[0]["caller"].as_str().unwrap(), &["MCP"]);
    client.close();
}

#[test]
fn a_copy_of_a_private_file_that_was_only_read_is_private_too() {
    let desk = Desk::new();
    desk.git().commit("echo .env > .gitignore");
    desk.user("echo KEY=secret > .env");
    desk.agent("cp .env copy; echo x > a");
    let mut client = McpClient::connect(desk.beehist("mcp"));
    let heard = client.call("view_changes", json!({"revision": 1}));
    assert_mentions(&heard, &["copy, whose content is private", "+x"]);
    assert!(!heard.contains("secret"), "{heard}");
}

#[test]
fn an_agent_reaches_only_the_revisions_of_its_own_session() {
    let desk = Desk::new();
    desk.tool("one", &edit("1", "a"), "echo one > a");
    desk.tool("two", &edit("1", "b"), "echo two > b");
    desk.agent("echo user > c");

    let mut client = McpClient::connect(desk.beehist("mcp --agent claude"));
    let mut call = |tool: &str, arguments: Value| {
        let name = format!("mcp__beehist__{tool}");
        desk.hook("one", "PreToolUse", json!({"tool_name": name, "tool_input": arguments}));
        client.try_call(tool, arguments)
    };
    assert_eq!(call("list_changes", json!({})).unwrap().lines().count(), 2);
    for (tool, revision) in [("view_changes", 2), ("revert_changes", 2), ("revert_changes", 3)] {
        assert_mentions(&call(tool, json!({"revision": revision})).unwrap_err(), &["yours"]);
    }
    call("revert_changes", json!({})).unwrap_err();
    call("revert_changes", json!({"revision": 1})).unwrap();
    assert_eq!(desk.user("cat a b c"), "a\ntwo\nuser");
}
