//! pi: `pi -p --mode json`.

use serde_json::Value;

use super::flags::{Flag, Launch};
use super::run::Phase;
use super::stream::Adapter;
use super::transcript::{Transcript, items, text, usage};
use super::trouble::Trouble;
use super::{Access, reset};

pub(super) struct Pi;

impl Adapter for Pi {
    fn launch(&self, access: Access) -> Launch {
        let only = |tools| vec![Flag(tools, &["-t", "--no-tools", "-nt"])];
        Launch {
            mode: &["-p", "--mode", "json"],
            flags: match access {
                Access::Full => Vec::new(),
                Access::Edit => only(&["--tools", "read,grep,find,ls,edit,write"]),
                Access::ReadOnly => only(&["--tools", "read,grep,find,ls"]),
            },
            // The providers' SDKs sit out a `retry-after` of any length, and tell only their log.
            env: ["ANTHROPIC_LOG", "OPENAI_LOG"]
                .into_iter()
                .filter(|name| std::env::var_os(name).is_none())
                .map(|name| (name, "info".to_owned()))
                .collect(),
            ..Launch::default()
        }
    }

    fn event(&mut self, event: &Value, transcript: &mut Transcript<'_>) {
        let from_model = event["message"]["role"] == "assistant";
        match text(&event["type"]) {
            "message_start" if from_model => transcript.resume(),
            "message_end" if from_model => answer(&event["message"], transcript),
            "auto_retry_start" => {
                let retry_at = event["delayMs"].as_f64().and_then(|ms| reset::after(ms / 1000.0));
                let trouble = Trouble::new(text(&event["errorMessage"]), None);
                let later = trouble.resets_at.max(retry_at);
                transcript.retrying(trouble.resetting(later));
            }
            _ => {}
        }
    }

    fn log(&mut self, line: &str, transcript: &mut Transcript<'_>) {
        if line.starts_with("[log_") && line.contains(" failed with status 429 ") {
            transcript.logged(Trouble::new("429 Too Many Requests", None));
        }
    }
}

fn answer(message: &Value, transcript: &mut Transcript<'_>) {
    let mut said = Vec::new();
    let mut calls_tools = false;
    for block in items(&message["content"]) {
        if block["type"] == "text" {
            said.push(text(&block["text"]));
            transcript.say(text(&block["text"]));
        } else if block["type"] == "toolCall" {
            calls_tools = true;
            transcript.tool(text(&block["name"]), &block["arguments"]);
        }
    }
    let counts = &message["usage"];
    let input = ["/input", "/cacheRead", "/cacheWrite"];
    transcript.add_usage(usage(counts, &input, &["/output"], &counts["cost"]["total"]));
    match text(&message["stopReason"]) {
        reason @ ("error" | "aborted") => {
            let error = message["errorMessage"].as_str().unwrap_or(reason);
            transcript.retrying(Trouble::new(error, None));
        }
        _ if calls_tools => transcript.resume(),
        _ => transcript.finish(Phase::Concluded, &said.join("\n")),
    }
}
