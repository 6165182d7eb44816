//! opencode: `opencode run --format json`.

use serde_json::Value;

use super::flags::Launch;
use super::run::Phase;
use super::stream::Adapter;
use super::transcript::{Transcript, text, usage};
use super::trouble::{Class, Trouble};
use super::{Access, reset};

#[derive(Default)]
pub(super) struct Opencode {
    /// The last text of the current step.
    message: String,
    step_used_tools: bool,
}

impl Adapter for Opencode {
    fn launch(&self, _access: Access) -> Launch {
        Launch {
            mode: &["run", "--format", "json"],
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
}

impl Opencode {
    fn step_finish(&self, part: &Value, transcript: &mut Transcript<'_>) {
        let input = ["/input", "/cache/read", "/cache/write"];
        let output = ["/output", "/reasoning"];
        transcript.add_usage(usage(&part["tokens"], &input, &output, &part["cost"]));
        match text(&part["reason"]) {
            "stop" if !self.step_used_tools => transcript.finish(Phase::Concluded, &self.message),
            "tool-calls" | "error" => {}
            // It may go on from here, so this is the result only if it exits.
            _ => transcript.finish(Phase::Working, &self.message),
        }
    }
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
