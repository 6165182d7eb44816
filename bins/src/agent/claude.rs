//! Claude Code: `claude -p --output-format stream-json`.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde_json::Value;

use super::flags::{Flag, Launch};
use super::run::Phase;
use super::stream::Adapter;
use super::transcript::{Transcript, items, text, usage};
use super::trouble::{Class, Trouble};
use super::{Access, Usage, reset};

/// How many requests may interleave their events, as those of subagents do.
const RECENT_REQUESTS: usize = 64;

#[derive(Default)]
pub(super) struct Claude {
    /// Each block of an answer repeats the request's usage.
    counted: VecDeque<String>,
    uses_api_key: bool,
    /// The class of the error that the result is about to repeat.
    error: Option<Class>,
    resets_at: Option<Timestamp>,
}

impl Adapter for Claude {
    fn launch(&self, access: Access) -> Launch {
        let mut flags = vec![
            Flag(&["--verbose"], &[]),
            Flag(&["--permission-mode", "dontAsk"], &["--dangerously-skip-permissions"]),
        ];
        let allow = |words| Flag(words, &["--allowed-tools"]);
        match access {
            Access::Full => flags.push(allow(&["--allowedTools", "Bash,Edit(./**)"])),
            Access::Edit => flags.push(allow(&["--allowedTools", "Edit(./**)"])),
            // The user's allow rules would still let it write, so the tools are taken away.
            Access::ReadOnly => flags.extend([
                Flag(&["--tools", "Read,Grep,Glob"], &[]),
                Flag(&["--strict-mcp-config"], &[]),
            ]),
        }
        Launch { mode: &["-p", "--output-format", "stream-json"], flags, ..Launch::default() }
    }

    fn event(&mut self, event: &Value, transcript: &mut Transcript<'_>) {
        match (text(&event["type"]), text(&event["subtype"])) {
            ("system", "init") => self.uses_api_key = event["apiKeySource"] != "none",
            ("system", "api_retry") => self.retry(event, transcript),
            ("rate_limit_event", _) => self.limit(&event["rate_limit_info"], transcript),
            ("assistant", _) if event["error"].is_string() => self.error = class(&event["error"]),
            ("assistant", _) => self.answer(&event["message"], transcript),
            ("result", _) => self.result(event, transcript),
            _ => {}
        }
    }
}

impl Claude {
    fn answer(&mut self, message: &Value, transcript: &mut Transcript<'_>) {
        (self.error, self.resets_at) = (None, None);
        transcript.resume();
        for block in items(&message["content"]) {
            match text(&block["type"]) {
                "text" => transcript.say(text(&block["text"])),
                "tool_use" => transcript.tool(text(&block["name"]), &block["input"]),
                _ => {}
            }
        }
        let id: String = text(&message["id"]).chars().take(128).collect();
        if !self.counted.contains(&id) {
            self.counted.truncate(RECENT_REQUESTS);
            self.counted.push_front(id);
            transcript.add_usage(request_usage(&message["usage"]));
        }
    }

    fn retry(&self, event: &Value, transcript: &mut Transcript<'_>) {
        let status = &event["error_status"];
        let message = format!("API error {status} ({})", text(&event["error"]));
        let delay = event["retry_delay_ms"].as_f64();
        let trouble = Trouble::new(&message, status.as_u64())
            .or_class(class(&event["error"]))
            .resetting(self.resets_at.or_else(|| reset::after(delay? / 1000.0)));
        // A subscription's first retry is how an expired token gets renewed.
        if trouble.class != Class::Credentials || self.uses_api_key || event["attempt"] != 1 {
            transcript.retrying(trouble);
        }
    }

    fn limit(&mut self, info: &Value, transcript: &mut Transcript<'_>) {
        let rejected = info["status"] == "rejected";
        let message = format!("usage limit reached ({})", text(&info["rateLimitType"]));
        let may_pay = text(&info["overageStatus"]).starts_with("allowed");
        if info["isUsingOverage"] == true || rejected && may_pay {
            let trouble = Trouble::new(&message, None).classed(Class::Overage);
            transcript.fail(Phase::Hopeless, trouble);
        } else if rejected && !matches!(transcript.outcome, Some(Ok(_))) {
            let seconds = info["resetsAt"].as_i64();
            self.resets_at = seconds.and_then(|at| Timestamp::from_second(at).ok());
            let trouble = Trouble::new(&message, None).resetting(self.resets_at);
            transcript.fail(Phase::Concluded, trouble);
        }
    }

    fn result(&self, event: &Value, transcript: &mut Transcript<'_>) {
        // `usage` can miss the last request; `modelUsage` has them all.
        let mut total = Usage::default();
        let models = event["modelUsage"].as_object().into_iter().flatten();
        for (_, model) in models {
            let input = ["/inputTokens", "/cacheReadInputTokens", "/cacheCreationInputTokens"];
            total += usage(model, &input, &["/outputTokens"], &Value::Null);
        }
        let known = [total, request_usage(&event["usage"]), transcript.usage];
        let tokens = known.into_iter().find(|usage| usage.input > 0);
        transcript.set_usage(Usage {
            usd: usage(event, &[], &[], &event["total_cost_usd"]).usd,
            ..tokens.unwrap_or(total)
        });

        if event["is_error"] != true && !text(&event["subtype"]).starts_with("error") {
            return transcript.finish(Phase::Concluded, text(&event["result"]));
        }
        let message = [&event["result"], &event["errors"][0], &event["subtype"]];
        let message = message.into_iter().find_map(Value::as_str);
        let trouble = Trouble::new(message.unwrap_or_default(), event["api_error_status"].as_u64())
            .or_class(self.error.or(self.resets_at.map(|_| Class::Limit)))
            .resetting(self.resets_at);
        transcript.fail(Phase::Concluded, trouble);
    }
}

fn request_usage(counts: &Value) -> Usage {
    let input = ["/input_tokens", "/cache_read_input_tokens", "/cache_creation_input_tokens"];
    usage(counts, &input, &["/output_tokens"], &Value::Null)
}

fn class(error: &Value) -> Option<Class> {
    match text(error) {
        "authentication_failed" => Some(Class::Credentials),
        "billing_error" => Some(Class::Credit),
        "model_not_found" => Some(Class::Model),
        "rate_limit" => Some(Class::Limit),
        _ => None,
    }
}
