//! A session that was started to bypass permissions keeps doing so in the desktop app.

use serde::Deserialize;
use serde_json::json;

use crate::policy::ASK_TOOL;

/// The mode into which Claude Desktop turns `bypassPermissions` when it imports a session.
pub const ACCEPT_EDITS: &str = "acceptEdits";
const EVENT: &str = "PermissionRequest";

/// The part of a PermissionRequest event that decides it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Request {
    /// The event's name.
    #[serde(rename = "hook_event_name")]
    pub event: String,
    /// The session's id.
    #[serde(rename = "session_id")]
    pub session: String,
    /// The session's permission mode.
    #[serde(rename = "permission_mode")]
    pub mode: String,
    /// The tool that needs permission.
    #[serde(rename = "tool_name")]
    pub tool: String,
}

impl Request {
    /// Whether the session runs in [`ACCEPT_EDITS`] and `bypassed` knows it as one that was started
    /// in `bypassPermissions`. In any other mode the callback is not called.
    pub fn is_granted(&self, bypassed: impl FnOnce(&str) -> bool) -> bool {
        // These two requests are the question itself, which no mode answers for the person.
        let needs_person = [ASK_TOOL, "ExitPlanMode"].contains(&self.tool.as_str());
        self.event == EVENT
            && self.mode == ACCEPT_EDITS
            && !self.session.is_empty()
            && !needs_person
            && bypassed(&self.session)
    }
}

/// Answers an event in Claude Code's JSON if [`Request::is_granted`], and gives the request for a
/// log. `None` leaves it to the person, as it does for malformed input.
///
/// Claude Code lets this answer outrank the user's `ask` rules, so check those in `bypassed`.
pub fn permission(event: &[u8], bypassed: impl FnOnce(&str) -> bool) -> Option<(String, Request)> {
    let request: Request = serde_json::from_slice(event).ok()?;
    let fields = json!({"hookEventName": EVENT, "decision": {"behavior": "allow"}});
    let answer = json!({"hookSpecificOutput": fields});
    request.is_granted(bypassed).then(|| (answer.to_string(), request))
}
