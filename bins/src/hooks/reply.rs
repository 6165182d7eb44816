//! What a hook tells an agent.

use serde_json::{Map, Value, json};

use super::{Agent, Event, Moment};
use crate::failure::Result;
use crate::terminal;

/// A hook's answer. Printing none leaves everything to the agent's own rules.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// Refuses a tool call or a permission request, and tells the model why.
    Deny(String),
    /// Puts a tool call to the user. Only Claude Code can be relied on to ask: the others refuse.
    Ask {
        /// Why, for the user.
        reason: String,
        /// Text for the model, where the user is asked.
        context: Option<String>,
    },
    /// Grants a permission request. At any other moment it says nothing.
    Grant,
    /// Decides nothing.
    Amend {
        /// Replaces all of a tool call's arguments, and the user's rules see only the new ones.
        /// Dropped for Codex, which takes them only together with an approval.
        input: Option<Map<String, Value>>,
        /// Text for the model. Dropped where the agent takes none: when the turn ends, at a
        /// permission request, and before a tool call of Gemini CLI.
        context: Option<String>,
    },
    /// Shows the user a message, and decides nothing.
    Notice(String),
}

impl Reply {
    /// Prints the reply to `event`, if the agent has a form for it.
    pub fn print(self, event: &Event) -> Result<()> {
        self.to_json(event).map_or(Ok(()), |json| terminal::print(terminal::json_line(&json)?))
    }

    /// The reply to `event` in its agent's form, with no other field: one voids it in Codex.
    pub fn to_json(self, event: &Event) -> Option<Value> {
        use Moment::{BeforeTool, PermissionRequest};
        let specific = |mut fields: Value| {
            fields["hookEventName"] = event.name.into();
            Some(json!({"hookSpecificOutput": fields}))
        };
        let decided = |decision: &str, reason: String| {
            specific(json!({"permissionDecision": decision, "permissionDecisionReason": reason}))
        };
        match (self, event.moment, event.agent) {
            (Self::Notice(message), ..) => Some(json!({"systemMessage": message})),
            (Self::Ask { reason, context }, BeforeTool, Agent::Claude) => {
                let mut json = decided("ask", reason)?;
                let fields = json["hookSpecificOutput"].as_object_mut()?;
                fields.extend(amendments(None, context, BeforeTool, Agent::Claude));
                Some(json)
            }
            (Self::Deny(reason) | Self::Ask { reason, .. }, BeforeTool, Agent::Gemini) => {
                Some(json!({"decision": "deny", "reason": reason}))
            }
            (Self::Deny(reason) | Self::Ask { reason, .. }, BeforeTool, _) => {
                decided("deny", reason)
            }
            (Self::Deny(reason), PermissionRequest, _) => {
                specific(json!({"decision": {"behavior": "deny", "message": reason}}))
            }
            (Self::Grant, PermissionRequest, _) => {
                specific(json!({"decision": {"behavior": "allow"}}))
            }
            (Self::Amend { input, context }, moment, agent) => {
                let fields = amendments(input, context, moment, agent);
                if fields.is_empty() { None } else { specific(fields.into()) }
            }
            (Self::Deny(_) | Self::Ask { .. } | Self::Grant, ..) => None,
        }
    }
}

fn amendments(
    input: Option<Map<String, Value>>,
    context: Option<String>,
    moment: Moment,
    agent: Agent,
) -> Map<String, Value> {
    let (input_key, takes_context) = match (moment, agent) {
        (Moment::BeforeTool, Agent::Claude) => (Some("updatedInput"), true),
        (Moment::BeforeTool, Agent::Gemini) => (Some("tool_input"), false),
        (Moment::TurnEnded | Moment::PermissionRequest, _) => (None, false),
        _ => (None, true),
    };
    let input = input_key.zip(input.map(Value::Object));
    let context = context.filter(|_| takes_context).map(|text| ("additionalContext", text.into()));
    input.into_iter().chain(context).map(|(key, value)| (key.to_owned(), value)).collect()
}
