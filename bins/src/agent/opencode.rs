//! opencode: `opencode run --format json`.

use serde_json::{Map, Value, json};

use super::flags::{Flag, Launch};
use super::run::Phase;
use super::stream::Adapter;
use super::transcript::{Transcript, text, usage};
use super::trouble::{Class, Trouble};
use super::{Access, reset};

/// Settings that opencode merges over its files.
const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

#[derive(Default)]
pub(super) struct Opencode {
    /// The last text of the current step.
    message: String,
    step_used_tools: bool,
}

impl Adapter for Opencode {
    fn launch(&self, access: Access) -> Launch {
        let mut flags = vec![Flag(&["--print-logs"], &[]), Flag(&["--log-level", "ERROR"], &[])];
        if access != Access::Full {
            flags.push(Flag(&["--agent", "build"], &[]));
        }
        let inherited = std::env::var(CONFIG_VARIABLE).unwrap_or_default();
        let config = config(&inherited, access).or((access == Access::Full).then_some(inherited));
        Launch {
            mode: &["run", "--format", "json"],
            refusal: config.is_none().then_some(
                "opencode cannot be restricted; make OPENCODE_CONFIG_CONTENT a plain JSON object",
            ),
            flags,
            env: Vec::from_iter(config.map(|config| (CONFIG_VARIABLE, config))),
            ..Launch::default()
        }
    }

    fn event(&mut self, event: &Value, transcript: &mut Transcript<'_>) {
        let part = &event["part"];
        match text(&event["type"]) {
            "step_start" => {
                self.message.clear();
                self.step_used_tools = false;
                transcript.resume();
            }
            "text" => {
                text(&part["text"]).clone_into(&mut self.message);
                transcript.say(&self.message);
            }
            "tool_use" => {
                self.step_used_tools = true;
                transcript.tool(text(&part["tool"]), &part["state"]["input"]);
            }
            "step_finish" => self.step_finish(part, transcript),
            "error" => transcript.retrying(trouble(&event["error"])),
            _ => {}
        }
    }

    /// Only its log tells of a request that it is retrying.
    fn log(&mut self, line: &str, transcript: &mut Transcript<'_>) {
        if line.starts_with("timestamp=")
            && line.contains(r#" message="stream error" "#)
            && line.contains(" small=false ")
            && let Some((_, error)) = line.split_once(" error.error=")
        {
            transcript.logged(Trouble::new(error.trim_matches('"'), None));
        }
    }
}

impl Opencode {
    fn step_finish(&self, part: &Value, transcript: &mut Transcript<'_>) {
        let input = ["/input", "/cache/read", "/cache/write"];
        let output = ["/output", "/reasoning"];
        transcript.add_usage(usage(&part["tokens"], &input, &output, &part["cost"]));
        match text(&part["reason"]) {
            "stop" if !self.step_used_tools => transcript.finish(Phase::Concluded, &self.message),
            "tool-calls" | "error" => {}
            _ if matches!(transcript.outcome, Some(Err(_))) => {}
            // It may go on from here, so this is the result only if it exits.
            _ => transcript.finish(Phase::Working, &self.message),
        }
    }
}

/// Adds our settings to those inherited. They only ever deny: its default is to allow.
fn config(inherited: &str, access: Access) -> Option<String> {
    // `*_*` matches the tools of MCP servers.
    let denied: &[&str] = match access {
        Access::Full => &[],
        Access::Edit => &["bash", "task", "webfetch", "websearch", "*_*"],
        Access::ReadOnly => &["bash", "task", "webfetch", "websearch", "*_*", "edit"],
    };
    let mut config = match inherited.trim() {
        "" => json!({}),
        text => serde_json::from_str(text).ok()?,
    };
    // Otherwise a tool call that needs approval ends the turn, with no message.
    let experimental = object(&mut config, &["experimental"])?;
    experimental.entry("continue_loop_on_deny").or_insert(true.into());
    for &tool in denied {
        // An agent's rules outrank the global ones, and the last match wins.
        let rules = object(&mut config, &["agent", "build", "permission"])?;
        rules.shift_remove(tool);
        rules.insert(tool.to_owned(), "deny".into());
    }
    Some(config.to_string())
}

/// The object at a path, made if it is missing.
fn object<'a>(root: &'a mut Value, path: &[&str]) -> Option<&'a mut Map<String, Value>> {
    path.iter().try_fold(root.as_object_mut()?, |parent, &key| {
        parent.entry(key).or_insert(json!({})).as_object_mut()
    })
}

fn trouble(error: &Value) -> Trouble {
    let data = &error["data"];
    let message = format!("{} {}", text(&data["message"]), text(&data["responseBody"]));
    let message = format!("{}: {message}", text(&error["name"]));
    let wait = text(&data["responseHeaders"]["retry-after"]).parse().ok();
    Trouble::new(&message, data["statusCode"].as_u64())
        .or_class((error["name"] == "ProviderAuthError").then_some(Class::Credentials))
        .resetting(wait.and_then(reset::after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inherited_rules_keep_their_order_and_ours_come_last() {
        let theirs = r#"{"agent":{"build":{"permission":{"edit":"allow","z":"ask","*":"allow"}}}}"#;
        let merged = config(theirs, Access::ReadOnly).unwrap();
        assert!(merged.contains(r#"{"z":"ask","*":"allow","bash":"deny","#));
        assert!(merged.contains(r#""edit":"deny"}"#));
        assert_eq!(config("{/* a comment */}", Access::ReadOnly), None);
    }
}
