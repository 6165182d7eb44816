//! Follows one command through the programs that start it.

use std::rc::Rc;

use super::command::Environment;
use super::expand::UNFORESEEN;
use super::part::assignment;
use super::scope::Scope;
use super::walk::{Output, Walk};
use super::wrappers::{Rest, Wrapper, wrapper};
use super::{Argument, Command, Variable, Word, arguments, builtins, listed};

/// The cost of one command, which also bounds how many a line has.
const COMMAND: usize = 200;

/// What a wrapper starts.
enum Inner {
    Words(Vec<Word>),
    Script(Word, Option<Rc<[Word]>>),
}

impl Walk<'_> {
    pub fn launch(&mut self, words: Vec<Word>, scope: &mut Scope, input: Output) -> Output {
        let budget = self.budget;
        let _level = budget.descend()?;
        let (first, rest) = words.split_first()?;
        let program = first.program();
        let copied: usize = words.iter().map(|word| 4 + word.text().len() / 8).sum();
        let dir = scope.dir.as_ref().map_or(0, |dir| dir.text().len());
        budget.spend(COMMAND + copied + dir + 8 * scope.wrappers.len()).then_some(())?;

        if let Some(body) = scope.functions.get(first.text()).cloned()
            && !self.calls.iter().any(|call| call == first.text())
        {
            self.calls.push(first.text().to_owned());
            let mut inner = Scope { parameters: Some(rest.into()), ..scope.clone() };
            let (locals, jumps) = (self.locals.len(), self.jumps.len());
            let output = self.statement(&body, &mut inner, input);
            self.jumps.drain(jumps..).for_each(|jump| inner.doubt(&jump, budget));
            self.locals.drain(locals..).for_each(|name| inner.doubt_local(&name, scope, budget));
            scope.adopt(inner);
            self.calls.pop();
            return output;
        }
        if let Some(wrapper) = wrapper(&program, rest) {
            let mut inner = scope.clone();
            Rc::make_mut(&mut inner.wrappers).push(program.clone());
            inner.background |= wrapper.detaches;
            if wrapper.rest == Rest::Shell && !listed("source .", &program) {
                inner.enter_new_shell(budget);
            }
            if let Some(started) = self.unwrap(&wrapper, rest, &mut inner, input.as_ref()) {
                let output = self.start(started, &mut inner, input);
                if listed("eval command builtin time", &program) {
                    scope.adopt(inner);
                }
                return output;
            }
        }

        match &*program {
            "return" | "break" | "continue" => self.jumps.push(scope.clone()),
            "local" | "declare" | "typeset" => self.locals.extend(builtins::declared(rest)),
            _ => {}
        }
        let output = builtins::output(&program, rest, scope, input);
        let before = scope.clone();
        builtins::apply(&program, rest, scope, budget);
        let executed = if program == "find" { found_commands(rest) } else { Vec::new() };
        self.commands.push(Command {
            program,
            words,
            wrappers: before.wrappers.to_vec(),
            dir: before.dir.as_deref().cloned(),
            background: before.background,
            writes: Vec::new(),
            environment: before.environment,
        });
        for words in executed {
            let mut inner = scope.clone();
            Rc::make_mut(&mut inner.wrappers).push("find".into());
            self.launch(words, &mut inner, None);
        }
        output
    }

    fn start(&mut self, inner: Inner, scope: &mut Scope, input: Output) -> Output {
        match inner {
            Inner::Words(words) => self.launch(words, scope, input),
            // A script that is wholly unknown stays in the list, as a command that is unknown.
            Inner::Script(script, _) if script == Word::Unknown(UNFORESEEN.into()) => {
                self.launch(vec![script], scope, None)
            }
            Inner::Script(script, parameters) => {
                scope.is_template |= script.known().is_none();
                scope.parameters = parameters.or(scope.parameters.take());
                self.script(script.text(), scope)
            }
        }
    }

    /// Reads a wrapper's own arguments into `scope`. `None` means that it starts nothing.
    fn unwrap(
        &self,
        wrapper: &Wrapper,
        words: &[Word],
        scope: &mut Scope,
        input: Option<&Word>,
    ) -> Option<Inner> {
        let mut verbs = (!wrapper.verbs.is_empty()).then_some(wrapper.verbs);
        let mut skip = wrapper.operands;
        let mut placeholder = None;
        let (mut is_script, mut reads_input) = (false, false);
        let mut start = words.len();
        for argument in arguments(words, wrapper.valued) {
            match argument {
                Argument::Option { name, .. } if listed("--help --version", name) => return None,
                Argument::Option { name, .. } if listed(wrapper.idle, name) => return None,
                Argument::Option { name, value: Some(value), end }
                    if listed(wrapper.program, name) =>
                {
                    verbs.is_none().then_some(())?;
                    let first = value.text().split_whitespace().map(|text| value.with_text(text));
                    return Some(Inner::Words(first.chain(words[end..].iter().cloned()).collect()));
                }
                Argument::Option { name, value: Some(script), .. }
                    if verbs.is_none() && listed(wrapper.script, name) =>
                {
                    return Some(Inner::Script(script, None));
                }
                Argument::Option { name, value: Some(dir), .. } if listed(wrapper.dir, name) => {
                    scope.change_dir(&dir);
                }
                Argument::Option { name, value, .. } => match (wrapper.rest, name, value) {
                    (Rest::Env, "-u" | "--unset", Some(name)) => {
                        scope.set(name.text(), Variable::Unset, self.budget);
                    }
                    (Rest::Env, "-i" | "--ignore-environment", _) => {
                        scope.environment =
                            Environment { cleared: true, ..Default::default() }.into();
                    }
                    (Rest::Items, "-I" | "-J" | "--replace", Some(value)) => {
                        placeholder = Some(value)
                    }
                    (Rest::Items, "-i" | "--replace", _) => {
                        placeholder = Some(Word::Known("{}".into()))
                    }
                    (Rest::Shell, _, _) if !name.starts_with("--") => {
                        (!name.contains('n')).then_some(())?;
                        is_script |= name.contains('c');
                        reads_input |= name.contains('s');
                    }
                    _ => {}
                },
                Argument::Separator(_) if wrapper.operands == usize::MAX => skip = 0,
                Argument::Separator(_) => {}
                Argument::Operand(_, word) if verbs.is_some() => {
                    let (expected, deeper) =
                        verbs.take().map(|verbs| verbs.split_once('>').unwrap_or((verbs, "")))?;
                    listed(expected, word.text()).then_some(())?;
                    verbs = (!deeper.is_empty()).then_some(deeper);
                }
                Argument::Operand(..) if skip > 0 => skip -= 1,
                Argument::Operand(_, word) if wrapper.rest == Rest::Shell && word.text() == "-" => {
                }
                Argument::Operand(at, word) => match assignment(word.text()) {
                    Some((name, value)) if wrapper.assigns => {
                        scope.assign(name, word.with_text(value), true, self.budget);
                    }
                    _ => {
                        start = at;
                        break;
                    }
                },
            }
        }
        let rest = &words[start..];
        if wrapper.rest == Rest::Shell && !is_script && (reads_input || rest.is_empty()) {
            return Some(Inner::Script(input?.clone(), Some(rest.into())));
        }
        let first = rest.first()?;
        Some(match wrapper.rest {
            Rest::Shell if is_script => {
                Inner::Script(first.clone(), Some(rest.get(2..).unwrap_or_default().into()))
            }
            Rest::Shell if first.text() == "/dev/stdin" => Inner::Script(input?.clone(), None),
            Rest::Words | Rest::Env | Rest::Shell => Inner::Words(rest.to_vec()),
            Rest::Script => Inner::Script(Word::join(rest), None),
            Rest::FirstScript => Inner::Script(first.clone(), None),
            Rest::Items => Inner::Words(match placeholder {
                Some(placeholder) => with_items(rest, placeholder.text()),
                None => [rest, &[Word::Unknown(UNFORESEEN.into())]].concat(),
            }),
            Rest::Jobs => Inner::Script(jobs(rest), None),
        })
    }
}

/// The words with an unknown item in place of `placeholder`.
fn with_items(words: &[Word], placeholder: &str) -> Vec<Word> {
    let fill = |word: &Word| match !placeholder.is_empty() && word.text().contains(placeholder) {
        true => Word::Unknown(word.text().replace(placeholder, UNFORESEEN)),
        false => word.clone(),
    };
    words.iter().map(fill).collect()
}

/// The script of GNU parallel: its template, or else each of its arguments.
fn jobs(words: &[Word]) -> Word {
    let template = words.split(|word| word.text().starts_with(":::")).next().unwrap_or_default();
    if template.is_empty() {
        let lines: Vec<_> = words[1..].iter().map(Word::text).collect();
        return Word::join(words).with_text(lines.join("\n"));
    }
    Word::Unknown(format!("{} {UNFORESEEN}", Word::join(&with_items(template, "{}")).text()))
}

/// The commands of find's `-exec` and its kin.
fn found_commands(words: &[Word]) -> Vec<Vec<Word>> {
    let command = |clause: &[Word]| {
        let at = clause.iter().position(|word| listed("-exec -execdir -ok -okdir", word.text()))?;
        Some(with_items(&clause[at + 1..], "{}"))
    };
    words.split(|word| listed("; +", word.text())).filter_map(command).collect()
}
