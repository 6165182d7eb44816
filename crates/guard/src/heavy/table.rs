//! Reads `tools.txt`. It is searched as text, so nothing is built when a program starts.

use super::{matches, tasks};
use crate::shell::{Argument, Word, arguments, listed};

const TABLE: &str = include_str!("tools.txt");

/// With these options no tool does its work, or it does it for ever.
const IDLE: &str = "--help -h -help -? --version -version --dry-run --dryrun --watch --watchAll --watch-all --watch-path";

/// Each field is a list with spaces between its entries.
struct Tool {
    heavy: &'static str,
    light: &'static str,
    valued: &'static str,
}

fn tool(program: &str) -> Option<Tool> {
    let row = |name: &str| {
        memchr::memmem::find_iter(TABLE.as_bytes(), name).find_map(|at| {
            let start = TABLE[..at].rfind('\n').map_or(0, |end| end + 1);
            let mut fields = TABLE[start..].lines().next()?.split('|');
            let programs = fields.next().filter(|programs| !programs.starts_with('#'))?;
            let mut field = || fields.next().unwrap_or_default();
            listed(programs, name).then(|| Tool { heavy: field(), light: field(), valued: field() })
        })
    };
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
    let script = [".js", ".mjs", ".cjs", ".phar"].iter().find_map(|end| program.strip_suffix(end));
    let cross = unversioned.rsplit_once('-').map(|(_, compiler)| format!("*-{compiler}"));
    let names =
        [Some(program), (unversioned != program).then_some(unversioned), script, cross.as_deref()];
    names.into_iter().flatten().filter(|name| !name.is_empty() && name.is_ascii()).find_map(row)
}

/// Whether the table, or the name of a script, makes this call heavy.
pub fn is_heavy(program: &str, is_script: bool, words: &[Word]) -> bool {
    const SCRIPT: Tool = Tool { heavy: "*", light: "clean", valued: "" };
    let script = || (is_script && tasks::is_heavy_script(program)).then_some(SCRIPT);
    tool(program).or_else(script).is_some_and(|tool| judge(&tool, words))
}

fn judge(tool: &Tool, words: &[Word]) -> bool {
    let mut call = Call { words, options: Vec::new(), operands: Vec::new() };
    let is_light =
        |text: &str| tool.light.split_ascii_whitespace().any(|entry| matches(entry, text));
    let mut is_own = true;
    for argument in arguments(words, tool.valued) {
        match argument {
            Argument::Separator(_) => is_own = false,
            Argument::Option { name, value } => {
                let value = value.as_ref().map_or("", Word::text);
                if (listed(IDLE, name) || is_light(name)) && value != "false"
                    || is_light(&format!("{name}={value}"))
                {
                    return false;
                }
                call.options.push(name);
            }
            // `npm test -- --watch`
            Argument::Operand(_, word) if !is_own => {
                if word.text() == "--serve"
                    || word.text().starts_with("--watch") && listed(IDLE, word.text())
                {
                    return false;
                }
            }
            // A toolchain, as in `cargo +nightly`, or a setting, as in `make CC=clang`.
            Argument::Operand(0, word)
                if word.text().starts_with('+') && tool.valued.contains("-Z") => {}
            Argument::Operand(_, word) if word.text().contains('=') => {}
            Argument::Operand(at, word) => call.operands.push((at, word.text())),
        }
    }
    let first = call.operands.first().map_or("", |(_, text)| text);
    let only_asks = matches!(words, [only] if listed(tool.light, &format!("{}$", only.text())));
    if only_asks
        || listed("help version watch", first)
        || call.operands.iter().any(|(_, text)| is_light(text))
    {
        return false;
    }
    tool.heavy.split_ascii_whitespace().any(|rule| call.fits(rule))
}

struct Call<'a> {
    words: &'a [Word],
    options: Vec<&'a str>,
    /// With their positions among the words.
    operands: Vec<(usize, &'a str)>,
}

impl Call<'_> {
    fn fits(&self, rule: &str) -> bool {
        if rule == "*" {
            return true;
        }
        let mut operands = self.operands.iter();
        rule.split('>').all(|step| match step {
            "." => self.operands.is_empty(),
            "@any" => operands.any(|(_, name)| tasks::is_heavy(name)),
            "@goal" => {
                // The count of `make -j 8` is no goal.
                let mut goals =
                    operands.by_ref().filter(|(_, name)| name.parse::<u32>().is_err()).peekable();
                goals.peek().is_none() || goals.any(|(_, name)| !tasks::is_light(name))
            }
            _ if step.starts_with('-') => self.options.iter().any(|name| matches(step, name)),
            _ => operands.next().is_some_and(|&(at, name)| match step {
                "@task" => tasks::is_heavy(name),
                // Package managers run tools, but not each other, so this does not recurse.
                "@tool" => tool(name).is_some_and(|tool| {
                    !tool.heavy.contains("@tool") && judge(&tool, &self.words[at + 1..])
                }),
                "run" if name == "run" => {
                    !self.words[at..].iter().any(|word| tasks::is_server(word.text()))
                }
                _ => matches(step, name),
            }),
        })
    }
}
