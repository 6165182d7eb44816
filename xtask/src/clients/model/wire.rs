//! The four streaming APIs that the CLIs speak, as far as a scripted step needs them.

use serde_json::{Value, json};

use super::{Refusal, Usage};

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    /// Anthropic's, for Claude Code and opencode.
    Messages,
    /// OpenAI's, for Codex.
    Responses,
    /// Google's, for Gemini CLI.
    GenerateContent,
    /// OpenAI's older one, for pi.
    ChatCompletions,
}

impl Api {
    pub fn of(url: &str) -> Option<Self> {
        match url.split('?').next()?.rsplit(['/', ':']).next()? {
            "messages" => Some(Self::Messages),
            "responses" => Some(Self::Responses),
            "streamGenerateContent" => Some(Self::GenerateContent),
            "completions" => Some(Self::ChatCompletions),
            _ => None,
        }
    }

    /// How many messages a request holds.
    pub fn conversation_length(self, request: &Value) -> usize {
        let list = match self {
            Self::Messages | Self::ChatCompletions => "messages",
            Self::Responses => "input",
            Self::GenerateContent => "contents",
        };
        request[list].as_array().map_or(0, Vec::len)
    }

    /// The server-sent events of a message or tool call; `n` makes its ids unique.
    pub fn stream(self, reply: &Reply, n: u64, model: &Value, usage: Usage) -> String {
        let events = match self {
            Self::Messages => messages(reply, n, model, usage),
            Self::Responses => responses(reply, n, model, usage),
            Self::GenerateContent => generate_content(reply, usage),
            Self::ChatCompletions => chat_completions(reply, n, model, usage),
        };
        let frame = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let end = if self == Self::ChatCompletions { "data: [DONE]\n\n" } else { "" };
        events.iter().map(frame).collect::<String>() + end
    }

    pub fn error(self, refusal: &Refusal) -> Value {
        let (kind, openai, google) = match refusal.status {
            401 => ("authentication_error", "invalid_api_key", "UNAUTHENTICATED"),
            429 => ("rate_limit_error", "rate_limit_exceeded", "RESOURCE_EXHAUSTED"),
            500.. => ("api_error", "server_error", "INTERNAL"),
            _ => ("invalid_request_error", "invalid_request", "INVALID_ARGUMENT"),
        };
        let mut body = match self {
            Self::Messages => json!({"type": "error", "error": {"type": kind}}),
            Self::GenerateContent => json!({"error": {"code": refusal.status, "status": google}}),
            Self::Responses | Self::ChatCompletions => {
                json!({"error": {"type": kind, "code": openai}})
            }
        };
        for (name, value) in &refusal.fields {
            body["error"][name] = value.clone();
        }
        body
    }
}

/// What the model says in one response.
pub enum Reply {
    Text(&'static str),
    Call(&'static str, Value),
}

fn messages(reply: &Reply, n: u64, model: &Value, usage: Usage) -> Vec<Value> {
    let (block, delta, stop) = match reply {
        Reply::Text(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Reply::Call(tool, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{n}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
    };
    vec![
        json!({"type": "message_start", "message": {
            "id": format!("msg_{n}"), "type": "message", "role": "assistant", "model": model,
            "content": [], "stop_reason": null,
            "usage": {
                "input_tokens": usage.fresh,
                "cache_read_input_tokens": usage.cache_read,
                "cache_creation_input_tokens": usage.cache_write,
                "output_tokens": usage.output.min(1),
            },
        }}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop},
            "usage": {"output_tokens": usage.output}}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(reply: &Reply, n: u64, model: &Value, usage: Usage) -> Vec<Value> {
    let (id, call) = (format!("resp_{n}"), format!("call_{n}"));
    let item = match reply {
        Reply::Text(text) => {
            json!({"type": "message", "id": format!("msg_{n}"), "role": "assistant",
            "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Call(tool, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": call, "name": tool, "input": input})
        }
        Reply::Call(tool, input) => {
            // Each MCP server is a namespace, which a script writes before a dot.
            let (namespace, name) = tool.split_once('.').unzip();
            json!({"type": "function_call", "call_id": call, "namespace": namespace,
                "name": name.unwrap_or(tool), "arguments": input.to_string()})
        }
    };
    vec![
        json!({"type": "response.created", "response": {"id": id, "model": model}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": {
            "input_tokens": usage.input(),
            "input_tokens_details": {"cached_tokens": usage.cache_read},
            "output_tokens": usage.output,
            "output_tokens_details": {"reasoning_tokens": usage.output / 10},
            "total_tokens": usage.input() + usage.output,
        }}}),
    ]
}

fn generate_content(reply: &Reply, usage: Usage) -> Vec<Value> {
    let part = match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call(tool, input) => json!({"functionCall": {"name": tool, "args": input}}),
    };
    vec![json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": usage.input(),
            "cachedContentTokenCount": usage.cache_read,
            "candidatesTokenCount": usage.output,
            "totalTokenCount": usage.input() + usage.output,
        },
    })]
}

fn chat_completions(reply: &Reply, n: u64, model: &Value, usage: Usage) -> Vec<Value> {
    let (delta, finish) = match reply {
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Call(tool, input) => (
            json!({"role": "assistant", "tool_calls": [{
                "index": 0, "id": format!("call_{n}"), "type": "function",
                "function": {"name": tool, "arguments": input.to_string()},
            }]}),
            "tool_calls",
        ),
    };
    vec![json!({
        "id": format!("chat_{n}"), "model": model,
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": usage.input(),
            "prompt_tokens_details": {"cached_tokens": usage.cache_read},
            "completion_tokens": usage.output,
            "total_tokens": usage.input() + usage.output,
        },
    })]
}
