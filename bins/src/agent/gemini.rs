//! Gemini CLI: `gemini --output-format stream-json`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::excerpt::{Excerpt, Lines};
use super::flags::{Flag, Launch};
use super::run::Phase;
use super::stream::Adapter;
use super::transcript::{Transcript, text, usage};
use super::trouble::{Class, Trouble, pattern};
use super::{Access, reset};

/// A headless session that enters plan mode leaves it in `yolo`, and `auto_edit` allows fetching.
const EDIT_POLICY: &str = r#"[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode", "web_fetch"]
decision = "deny"
priority = 999
"#;

/// The user's allow rules would let it write.
const READ_ONLY_POLICY: &str = r#"[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode", "write_file", "replace", "run_shell_command", "mcp_*"]
decision = "deny"
priority = 999
"#;

pub(super) struct Gemini {
    /// What the model has said since its last tool call. It arrives in fragments.
    message: Excerpt,
    lines: Lines,
    last_error: String,
}

impl Default for Gemini {
    fn default() -> Self {
        Self {
            message: Excerpt::for_final_message(),
            lines: Lines::new(16 * 1024),
            last_error: String::new(),
        }
    }
}

impl Adapter for Gemini {
    fn launch(&self, access: Access) -> Launch {
        // `yolo` ranks below the user's rules. `--allowed-tools` would outrank their denials, and
        // `--policy` would replace them.
        let (approval, denied): (&[&str], _) = match access {
            Access::Full => (&["--approval-mode", "yolo"], None),
            Access::Edit => (&["--approval-mode", "auto_edit"], Some(EDIT_POLICY)),
            Access::ReadOnly => (&["--approval-mode", "default"], Some(READ_ONLY_POLICY)),
        };
        Launch {
            mode: &["--output-format", "stream-json"],
            flags: vec![Flag(&["--skip-trust"], &[]), Flag(approval, &["--yolo", "-y"])],
            file: denied.map(|policy| ("--admin-policy", policy)),
            ..Launch::default()
        }
    }

    fn event(&mut self, event: &Value, transcript: &mut Transcript<'_>) {
        match text(&event["type"]) {
            "message" if event["role"] == "assistant" => {
                transcript.resume();
                let fragment = text(&event["content"]).as_bytes();
                self.message.push(fragment);
                self.lines.push(fragment, |line| transcript.say(line));
            }
            "tool_use" => {
                transcript.resume();
                self.lines.flush(|line| transcript.say(line));
                transcript.tool(text(&event["tool_name"]), &event["parameters"]);
            }
            "tool_result" => self.message = Excerpt::for_final_message(),
            "error" => text(&event["message"]).clone_into(&mut self.last_error),
            "result" => self.result(event, transcript),
            _ => {}
        }
    }

    fn log(&mut self, line: &str, transcript: &mut Transcript<'_>) {
        static RETRY: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^(?:Attempt \d+ failed:|Suggested retry after).* Retrying after (\d+)ms")
        });
        if transcript.phase == Phase::Working
            && let Some(found) = RETRY.captures(line)
            && let Ok(delay) = found[1].parse::<f64>()
        {
            transcript.retrying(
                Trouble::new(line, None)
                    .or_class(Some(Class::Limit))
                    .resetting(reset::after(delay / 1000.0)),
            );
        }
    }

    fn exit_class(&self, code: i32) -> Option<Class> {
        match code {
            41 => Some(Class::Credentials),
            42 | 44 | 52 | 55 => Some(Class::Setup),
            // The HTTP status, cut to a byte.
            _ => Class::of_status(256 + u64::try_from(code).ok()?),
        }
    }
}

impl Gemini {
    fn result(&mut self, event: &Value, transcript: &mut Transcript<'_>) {
        self.lines.flush(|line| transcript.say(line));
        let stats = &event["stats"];
        let mut total = usage(stats, &["/input_tokens"], &["/output_tokens"], &Value::Null);
        // Only the total includes thinking.
        let all = stats["total_tokens"].as_u64().unwrap_or_default();
        total.output = total.output.max(all.saturating_sub(total.input));
        transcript.set_usage(total);
        if event["status"] == "success" {
            transcript.finish(Phase::Concluded, &self.message.text());
        } else {
            let message = event["error"]["message"].as_str();
            let trouble = Trouble::new(message.unwrap_or(&self.last_error), None);
            transcript.fail(Phase::Concluded, trouble);
        }
    }
}
