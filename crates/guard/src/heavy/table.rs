//! Reads `tools.txt`. It is searched as text, so nothing is built when a program starts.

use super::{matches, tasks};
use crate::shell::{Argument, Word, arguments, listed};

const TABLE: &str = include_str!("tools.txt");

/// With these options no tool does its work, or it does it for ever.
const IDLE: &str = "--help -h -help -? --version -version --dry-run --dryrun \
    --watch --watchAll --watch-all --watch-path";

/// How many tools may run each other, as in `docker exec web yarn jest`.
const NESTING: usize = 3;

/// A row of the table. Each field is a list with spaces between its entries.
struct Tool {
    heavy: &'static str,
    light: &'static str,
    valued: &'static str,
}

fn row(name: &str) -> Option<Tool> {
    let is_blank = |at: usize| TABLE.as_bytes().get(at).is_some_and(u8::is_ascii_whitespace);
    let found = memchr::memmem::find_iter(TABLE.as_bytes(), name);
    found.filter(|&at| is_blank(at.wrapping_sub(1)) && is_blank(at + name.len())).find_map(|at| {
        let start = TABLE[..at].rfind('\n')? + 1;
        let mut fields = TABLE[start..].lines().next()?.split('|');
        let programs = fields.next().filter(|programs| !programs.starts_with('#'))?;
        let mut field = || fields.next().unwrap_or_default();
        listed(programs, name).then(|| Tool { heavy: field(), light: field(), valued: field() })
    })
}

fn tool(program: &str) -> Option<Tool> {
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
    let script = [".js", ".mjs", ".cjs", ".phar"].iter().find_map(|end| program.strip_suffix(end));
    let cross = unversioned.rsplit_once('-').map(|(_, compiler)| format!("*-{compiler}"));
    let names =
        [Some(program), (unversioned != program).then_some(unversioned), script, cross.as_deref()];
    names.into_iter().flatten().filter(|name| !name.is_empty()).find_map(row)
}

/// Whether the table, or else the name of a project's own script, makes this call heavy.
pub fn is_heavy(program: &str, is_script: bool, words: &[Word]) -> bool {
    const SCRIPT: Tool = Tool { heavy: "*", light: "clean", valued: "" };
    let script = || (is_script && tasks::is_heavy_script(program)).then_some(SCRIPT);
    tool(program).or_else(script).is_some_and(|tool| tool.judge(words, NESTING))
}

impl Tool {
    fn judge(&self, words: &[Word], nesting: usize) -> bool {
        let mut call = Call { words, options: Vec::new(), operands: Vec::new(), nesting };
        let mut is_own = true;
        for argument in arguments(words, self.valued) {
            match argument {
                Argument::Separator(_) => is_own = false,
                Argument::Option { value: Some(value), .. } if value.text() == "false" => {}
                Argument::Option { name, value, .. } => {
                    call.options.push(name.to_owned());
                    call.options.extend(value.map(|value| format!("{name}={}", value.text())));
                }
                // What follows `--` is for a script or a test binary: `npm test -- --watch`.
                Argument::Operand(_, word) if !is_own => {
                    if word.text().starts_with("--watch") {
                        call.options.push(word.text().to_owned());
                    }
                }
                // A toolchain, as in `cargo +nightly`, or a setting, as in `make CC=clang`.
                Argument::Operand(_, word) if word.text().starts_with('+') => {}
                Argument::Operand(_, word) if word.text().contains('=') => {}
                Argument::Operand(at, word) => call.operands.push((at, word.text())),
            }
        }
        let is_idle = |option: &String| {
            listed(IDLE, option) || option.starts_with("--help-") || self.is_light(option)
        };
        let is_light = call.options.iter().any(is_idle)
            || call.operands.first().is_some_and(|&(at, name)| {
                (at == 0 || !listed(self.heavy, "*")) && listed("help version watch", name)
                    || at == 0 && self.is_light(name)
            })
            || call.operands.iter().any(|(_, name)| self.is_light(&format!("..>{name}")))
            || matches!(words, [only] if self.is_light(&format!("{}$", only.text())));
        !is_light && self.heavy.split_ascii_whitespace().any(|rule| call.fits(rule))
    }

    fn is_light(&self, text: &str) -> bool {
        self.light.split_ascii_whitespace().any(|entry| matches(entry, text))
    }
}

struct Call<'a> {
    words: &'a [Word],
    /// Each as `-name`, and again as `-name=value`.
    options: Vec<String>,
    /// With their positions among the words.
    operands: Vec<(usize, &'a str)>,
    nesting: usize,
}

impl Call<'_> {
    fn fits(&self, rule: &str) -> bool {
        match rule.strip_prefix("..>") {
            Some(step) => self.operands.iter().any(|&operand| self.is(step, operand)),
            None if rule == "*" || self.follows(rule, 0) => true,
            None => rule.starts_with(char::is_alphabetic) && self.follows(rule, self.values()),
        }
    }

    /// How many leading operands are rather the values of options that the table does not list, as
    /// in `idf.py -B out/esp build`. A subcommand is a plain word.
    fn values(&self) -> usize {
        let is_value = |(at, name): &&(usize, &str)| {
            let option = at.checked_sub(1).map_or("", |before| self.words[before].text());
            option.starts_with('-')
                && !option.contains('=')
                && !name.bytes().all(|byte| byte.is_ascii_lowercase() || b"-:".contains(&byte))
        };
        self.operands.iter().take_while(is_value).count()
    }

    fn follows(&self, rule: &str, skipped: usize) -> bool {
        let mut operands = self.operands[skipped..].iter().copied();
        rule.split('>').all(|step| match step {
            "." => self.operands.is_empty(),
            "@goal" => {
                // The count of `make -j 8` is no goal.
                let is_goal = |(_, name): &(_, &str)| name.parse::<u32>().is_err();
                let mut goals = operands.by_ref().filter(is_goal).peekable();
                goals.peek().is_none() || goals.any(|(_, name)| !tasks::is_light(name))
            }
            _ if step.starts_with('-') => self.options.iter().any(|name| matches(step, name)),
            _ => operands.next().is_some_and(|operand| self.is(step, operand)),
        })
    }

    fn is(&self, step: &str, (at, name): (usize, &str)) -> bool {
        let after = &self.words[at + 1..];
        match step {
            "@task" => tasks::is_heavy(name),
            "@tool" => {
                self.nesting > 0
                    && tool(&self.words[at].program())
                        .is_some_and(|tool| tool.judge(after, self.nesting - 1))
            }
            "@run" => listed("run r", name) && !after.iter().any(|w| tasks::is_server(w.text())),
            _ => matches(step, name),
        }
    }
}
