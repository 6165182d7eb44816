//! Codex: `codex exec --json`.

use serde_json::Value;

use super::Access;
use super::flags::{Flag, Launch};
use super::run::Phase;
use super::stream::Adapter;
use super::transcript::{Transcript, items, text, usage};
use super::trouble::Trouble;

#[derive(Default)]
pub(super) struct Codex {
    last_message: String,
}

impl Adapter for Codex {
    fn launch(&self, access: Access) -> Launch {
        let sandbox: &[&str] = match access {
            Access::Full | Access::Edit => &["-s", "workspace-write"],
            Access::ReadOnly => &["-s", "read-only"],
        };
        let rivals = &["--sandbox", "--dangerously-bypass-approvals-and-sandbox", "--yolo"];
        Launch {
            // Of two `-c` for one key, the later wins.
            mode: &["exec", "--json", "-c", r#"approval_policy="never""#],
            flags: vec![Flag(sandbox, rivals), Flag(&["--skip-git-repo-check"], &[])],
            last: Some("-"),
            ..Launch::default()
        }
    }

    fn event(&mut self, event: &Value, transcript: &mut Transcript<'_>) {
        match text(&event["type"]) {
            "item.started" => self.item(&event["item"], false, transcript),
            "item.completed" => self.item(&event["item"], true, transcript),
            "turn.completed" => {
                let (input, output) = (["/input_tokens"], ["/output_tokens"]);
                transcript.add_usage(usage(&event["usage"], &input, &output, &Value::Null));
                transcript.finish(Phase::Concluded, &self.last_message);
            }
            "turn.failed" => {
                let trouble = Trouble::new(text(&event["error"]["message"]), None);
                transcript.fail(Phase::Concluded, trouble);
            }
            "error" if transcript.phase == Phase::Working => {
                transcript.retrying(Trouble::new(text(&event["message"]), None));
            }
            _ => {}
        }
    }
}

impl Codex {
    fn item(&mut self, item: &Value, completed: bool, transcript: &mut Transcript<'_>) {
        match (text(&item["type"]), completed) {
            // These are warnings.
            ("error", _) => return,
            ("agent_message", true) => {
                text(&item["text"]).clone_into(&mut self.last_message);
                transcript.say(&self.last_message);
            }
            ("command_execution", false) => transcript.tool("shell", item),
            ("mcp_tool_call", false) => transcript.tool(text(&item["tool"]), &item["arguments"]),
            ("web_search", true) => transcript.tool("web_search", item),
            ("file_change", true) => {
                for change in items(&item["changes"]) {
                    transcript.tool(text(&change["kind"]), change);
                }
            }
            _ => {}
        }
        // A background command may be reported after the turn's end.
        if transcript.phase == Phase::Working {
            transcript.resume();
        }
    }
}
