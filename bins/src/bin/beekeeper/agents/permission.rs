//! `beekeeper hook permissionrequest`: the one place where beekeeper approves anything.

use std::io::Read;
use std::process::ExitCode;

use bee::failure::Result;
use bee::hooks::{Agent, Event, Reply};
use bee::install::{Layout, read_settings};
use guard::hook::{ToolCall, Verdict};
use guard::sessions::Request;
use serde_json::Value;

use super::{hook, settings};
use crate::config::{self, Config};
use crate::sessions;

pub fn answer(agent: Agent) -> Result<ExitCode> {
    let mut input = Vec::new();
    let _ = std::io::stdin().read_to_end(&mut input);
    let bypassed = |id: &str| sessions::records().is_ok_and(|records| records.bypassed(id));
    if agent == Agent::Claude
        && serde_json::from_slice(&input).is_ok_and(|r: Request| r.is_granted(bypassed))
        && let Some(mut event) = Event::parse(agent, None, &input)
        && let Some(call) = hook::take_call(&mut event)
        && !guard_objects(&call)
        && !may_be_by_rule(&input, &call)
    {
        Reply::Grant.print(&event)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// What a guard has put to the person comes back here as a request.
fn guard_objects(call: &ToolCall) -> bool {
    config::hook(&Config::load().map(Config::without_reads)).decide(call).verdict != Verdict::Pass
}

/// An `ask` rule holds in `bypassPermissions`, but our answer would outrank it. Claude Code does not
/// name the rule behind a request, so any that might apply leaves it to the person.
fn may_be_by_rule(event: &[u8], call: &ToolCall) -> bool {
    // For what a rule asks about, it suggests no way to allow it for good. That does not hold for
    // a shell line, whose other commands bring suggestions of their own.
    let event: Value = serde_json::from_slice(event).unwrap_or_default();
    let is_unlisted = !event["permission_suggestions"][0].is_null();
    let is_for_files = |tool: &str| tool == "Read" || Agent::Claude.edit_tools().contains(&tool);
    let shell = Agent::Claude.shell_tool();
    let is_shell = [shell, hook::MONITOR_TOOL].contains(&&*call.tool);
    let applies = |rule: &str| {
        let (tool, pattern) = rule.split_once('(').unwrap_or((rule, ""));
        let names = |name: &str| name.starts_with(tool.split('*').next().unwrap_or_default());
        let is_for_tool = names(&call.tool) || (is_shell && names(shell));
        match call.command.as_ref().filter(|_| is_shell) {
            Some(line) => is_for_tool && has_words(line, pattern),
            None if is_unlisted => false,
            None => is_for_tool || (is_for_files(tool) && is_for_files(&call.tool)),
        }
    };
    let has_rule = |settings: Value| {
        let rules = settings["permissions"]["ask"].as_array().into_iter().flatten();
        rules.filter_map(Value::as_str).any(applies)
    };
    Layout::from_env(Agent::Claude).map_or(true, |layout| {
        settings::files(&layout).iter().any(|file| read_settings(file).map_or(true, has_rule))
    })
}

/// Whether each word of a rule's pattern is somewhere in the line, which is more than it matches.
fn has_words(line: &str, pattern: &str) -> bool {
    let line = line.replace(['\'', '"'], "");
    let parts_words = |c: char| !c.is_alphanumeric();
    let mut wanted = pattern.split(|c| c != '*' && parts_words(c)).filter(|word| !word.is_empty());
    wanted.all(|word| match word.contains('*') {
        true => word.split('*').all(|part| line.contains(part)),
        false => line.split(parts_words).any(|found| found == word),
    })
}
