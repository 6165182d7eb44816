//! Reads whether the user has trusted our hook in Codex. Only Codex writes that record.

use bee::install::{Layout, RegisteredHook};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// Codex keeps, under a hook's position, a hash of its definition with the keys in order.
pub fn is_trusted(layout: &Layout, config: &Value, hook: &RegisteredHook) -> bool {
    let timeout = hook.timeout.unwrap_or(600);
    let definition = json!({
        "event_name": "pre_tool_use",
        "hooks": [{"async": false, "command": hook.command, "timeout": timeout, "type": "command"}],
        "matcher": hook.matcher,
    });
    let digest = Sha256::digest(definition.to_string());
    let hash: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    let (group, within) = hook.position;
    let real_dir = layout.dir.canonicalize().unwrap_or_default();
    [&layout.hooks, &real_dir.join("hooks.json")].iter().any(|file| {
        let key = format!("{}:pre_tool_use:{group}:{within}", file.display());
        let state = &config["hooks"]["state"][key];
        state["trusted_hash"] == format!("sha256:{hash}") && state["enabled"] != false
    })
}
