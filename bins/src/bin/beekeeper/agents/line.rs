//! Finds the command that the model typed in the line that its agent hands to the shell.

use bee::hooks::Agent;
use shlex::Shlex;

/// Claude Code ends the lines of its Bash tool, and no others, by saving the working folder.
const SAVES_FOLDER: &str = " && pwd -P >| ";

/// Whether Claude Code's `line` is its Bash tool's, and not a hook's or an MCP server's.
pub fn is_from_bash_tool(line: &str) -> bool {
    line.rsplit_once(SAVES_FOLDER).is_some_and(|(before, _)| before.contains("eval "))
}

/// The model's command, or all of `line` if the agent wrapped it in a way that is not known.
pub fn typed(agent: Agent, line: &str) -> String {
    let found = match agent {
        Agent::Claude => in_claude(line),
        Agent::Codex => in_codex(line),
        Agent::Gemini => in_gemini(line),
    };
    found.unwrap_or_else(|| line.to_owned())
}

/// `PREAMBLE && eval 'COMMAND' [< /dev/null] && pwd -P >| FILE`
fn in_claude(line: &str) -> Option<String> {
    let (line, _) = line.rsplit_once(SAVES_FOLDER)?;
    let line = line.strip_suffix(" < /dev/null").unwrap_or(line);
    line.match_indices("eval ").take(8).find_map(|(at, eval)| {
        let mut words = Shlex::new(&line[at + eval.len()..]);
        words.next().filter(|_| words.next().is_none() && !words.had_error)
    })
}

/// A preamble that restores the login shell's state, then `exec 'SHELL' -c 'COMMAND'`.
fn in_codex(line: &str) -> Option<String> {
    let (preamble, rest) = line.split_once("\n\nexec '")?;
    let (_, command) = rest.split_once("' -c ")?;
    preamble.contains("/shell_snapshots/").then(|| Shlex::new(command).next())?
}

/// The command in a subshell, between a trap and the passing on of its exit code.
fn in_gemini(line: &str) -> Option<String> {
    let (_, rest) = line.split_once("\"$_bgpids_file\"' EXIT\n")?;
    Some(rest.rsplit_once("\n)\n__code=")?.0.to_owned())
}

/// The shell that Claude Code wrote `line` for, if the line loads that shell's saved state.
pub fn snapshot_shell(line: &str) -> Option<&'static str> {
    let snapshot = Shlex::new(line.strip_prefix("source ")?).next()?;
    let kind = snapshot.rsplit_once("/snapshot-")?.1;
    ["bash", "zsh"].into_iter().find(|shell| kind.starts_with(shell))
}
