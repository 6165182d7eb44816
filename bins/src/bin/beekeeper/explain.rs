//! `beekeeper explain`: what the hook makes of a shell line, or of another tool call.

use std::path::Path;
use std::process::ExitCode;

use bee::failure::{Failure, Result};
use bee::hooks::{Agent, Event, Moment};
use bee::terminal;
use guard::heavy::Weight;
use guard::hook::{Decision, Hook, ToolCall, Verdict};
use guard::shell::{self, Command, Line, Reading, Variable, Word};
use serde_json::{Map, Value, json};

use crate::config::{self, Config};
use crate::{agents, guards, refusal, run};

#[derive(clap::Args)]
pub struct Flags {
    /// The shell line, quoted as one argument. It is not run
    #[arg(value_name = "CMD")]
    line: String,
    /// Explain a call of this tool instead. CMD is then its input, as a JSON object
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Decide as for this agent
    #[arg(long, default_value_t)]
    agent: Agent,
    /// Decide as for this session, with its leases [default: the one that this runs in]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

pub fn run(flags: &Flags, json: bool) -> Result<ExitCode> {
    let config = Config::load();
    let reads = config.as_ref().ok().and_then(guards::preview_reads);
    let mut hook = config::hook(&config.map(Config::without_reads));
    hook.policies.extend(reads.filter(|_| flags.agent != Agent::Gemini));
    let cwd = std::env::current_dir().unwrap_or_default();
    let session = flags.session.clone().or_else(run::own_session).unwrap_or_default();
    let call = match &flags.tool {
        Some(tool) => ToolCall { session, ..tool_call(flags, tool, &cwd)? },
        None => ToolCall { cwd, session, ..ToolCall::shell(&flags.line) },
    };
    let line = shell::parse(call.command.as_deref().unwrap_or_default());
    let mut decision = hook.decide_parsed(&call, call.command.as_ref().map(|_| &line));
    decision.verdict = refusal::for_agent(decision.verdict, flags.agent);
    terminal::print(match json {
        true => terminal::json_line(&as_json(&hook, &line, &decision))?,
        false => terminal::safe(&as_text(&hook, &line, &decision)),
    })?;
    Ok(if hook.config_error.is_some() { ExitCode::from(2) } else { ExitCode::SUCCESS })
}

fn tool_call(flags: &Flags, tool: &str, cwd: &Path) -> Result<ToolCall> {
    let input: Map<String, Value> = serde_json::from_str(&flags.line)
        .map_err(|why| Failure::usage(format!("the tool's input is not a JSON object: {why}")))?;
    let event = json!({"tool_name": tool, "tool_input": input, "cwd": cwd.to_string_lossy()});
    let event = Event::parse(flags.agent, Some(Moment::BeforeTool), event.to_string().as_bytes());
    Ok(event.and_then(|mut event| agents::take_call(&mut event)).unwrap_or_default())
}

fn verdict(decision: &Decision) -> (&'static str, Option<&str>) {
    match &decision.verdict {
        Verdict::Pass => ("pass", None),
        Verdict::Ask(reason) => ("ask", Some(reason)),
        Verdict::Refuse(reason) => ("refuse", Some(reason)),
    }
}

/// Its name in JSON, and what to tell a person.
fn reading(line: &Line) -> (&'static str, &'static str) {
    match line.reading {
        Reading::Whole => ("whole", ""),
        Reading::Recovered => (
            "recovered",
            "The line has syntax that the parser does not know, and was read word by word.\n",
        ),
        Reading::TooDeep => {
            ("too-deep", "The line nests too deeply to read, so it counts as heavy.\n")
        }
        Reading::TooLarge => {
            ("too-large", "The line is too large to read, so it counts as heavy.\n")
        }
    }
}

fn as_json(hook: &Hook, line: &Line, decision: &Decision) -> Value {
    let word = |word: &Word| match word {
        Word::Known(text) => json!(text),
        Word::Unknown(text) => json!({ "unknown": text }),
    };
    let command = |command: &Command| {
        let variables = command.variables().map(|(name, variable)| {
            let exported = matches!(variable, Variable::Exported(_));
            (name.to_owned(), json!({ "value": variable.value().map(word), "exported": exported }))
        });
        json!({
            "program": command.program,
            "heavy": hook.tools.weigh(command) == Weight::Heavy,
            "words": command.words.iter().map(word).collect::<Vec<_>>(),
            "wrappers": command.wrappers,
            "variables": variables.collect::<Map<_, _>>(),
            "dir": command.dir.as_ref().map(word),
            "background": command.background,
        })
    };
    let (verdict, reason) = verdict(decision);
    json!({
        "heavy": decision.heavy,
        "verdict": verdict,
        "reason": reason,
        "context": decision.context,
        "input": decision.input,
        "reading": reading(line).0,
        "commands": line.commands.iter().map(command).collect::<Vec<_>>(),
    })
}

fn as_text(hook: &Hook, line: &Line, decision: &Decision) -> String {
    let headline = match verdict(decision) {
        (verdict, Some(reason)) => format!("{verdict}: {reason}\n"),
        _ if decision.heavy => "heavy: the line runs in a slot, under the memory cap\n".to_owned(),
        _ if line.commands.is_empty() => "pass: no guard objects\n".to_owned(),
        _ => "light: the line runs as it is\n".to_owned(),
    };
    let rows = line.commands.iter().map(|command| row(command, hook.tools.weigh(command)));
    let input = decision.input.iter().map(|input| format!("its input becomes {}\n", json!(input)));
    let context = decision.context.iter().map(|text| format!("a first write adds:\n{text}\n"));
    headline + reading(line).1 + &rows.chain(input).chain(context).collect::<String>()
}

fn row(command: &Command, weight: Weight) -> String {
    let show = |word: &Word| word.known().map_or_else(|| word.text().to_owned(), terminal::quote);
    let weight = match weight {
        Weight::Light => "light",
        Weight::Heavy => "heavy",
        Weight::Capped => "capped",
    };
    let notes = [
        command.dir.as_ref().map(|dir| format!("in {}", show(dir))),
        (!command.wrappers.is_empty()).then(|| format!("through {}", command.wrappers.join(", "))),
        command.background.then(|| "in the background".to_owned()),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
    let words = command.words.iter().map(show).collect::<Vec<_>>().join(" ");
    let notes =
        if notes.is_empty() { notes } else { format!("  ({})", terminal::one_line(&notes, 100)) };
    format!("  {weight:<6} {}{notes}\n", terminal::one_line(&words, 100))
}
