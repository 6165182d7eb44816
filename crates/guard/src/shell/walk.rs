//! Follows a script as a shell would, taking every branch and running nothing.

use super::budget::{Budget, MAX_BYTES};
use super::part::{Part, Parts, assignment, bare};
use super::scope::Scope;
use super::syntax::{self, List, Simple, Statement};
use super::tokens::Operator;
use super::{Command, Line, Reading, Word, listed};

/// The most values for which a loop's body is followed once each.
const UNROLLED: usize = 16;

pub struct Walk<'a> {
    pub budget: &'a Budget,
    pub commands: Vec<Command>,
    /// The functions being followed, so that recursion ends.
    pub calls: Vec<String>,
    /// The names that those functions have declared.
    pub locals: Vec<String>,
    /// The shell at each `return`, `break` and `continue`, after which the rest may be skipped.
    pub jumps: Vec<Scope>,
}

/// What a statement prints, where that can be foreseen.
pub type Output = Option<Word>;

impl Walk<'_> {
    pub fn line(source: &str, inherited: &mut dyn Iterator<Item = (&str, &str)>) -> Line {
        let budget = Budget::new();
        if source.len() > MAX_BYTES {
            budget.note(Reading::TooLarge);
        }
        let mut scope = Scope::default();
        for (name, value) in inherited {
            scope.assign(name, Word::Known(value.to_owned()), true, &budget);
        }
        let (commands, calls, locals, jumps) = Default::default();
        let mut walk = Walk { budget: &budget, commands, calls, locals, jumps };
        walk.script(source, &mut scope);
        Line { commands: walk.commands, reading: budget.reading() }
    }

    pub fn script(&mut self, source: &str, scope: &mut Scope) -> Output {
        // What is left of unforeseen output in a script that was built from it.
        if source == "…" {
            return None;
        }
        self.list(&syntax::parse(source, self.budget), scope)
    }

    fn list(&mut self, list: &List, scope: &mut Scope) -> Output {
        let ends_chain =
            |(_, operator): &(_, _)| matches!(operator, Operator::End | Operator::Background);
        let mut output = None;
        for (index, chain) in list.split_inclusive(ends_chain).enumerate() {
            let printed = match chain.last() {
                Some((_, Operator::Background)) => {
                    self.chain(chain, &mut Scope { background: true, ..scope.clone() })
                }
                _ => self.chain(chain, scope),
            };
            output = printed.filter(|_| index == 0);
        }
        output
    }

    /// Pipelines joined by `&&` and `||`.
    fn chain(&mut self, chain: &[(Statement, Operator)], scope: &mut Scope) -> Output {
        let mut output = None;
        let mut before_doubt = None;
        let mut previous = Operator::End;
        for pipeline in chain.split_inclusive(|(_, operator)| *operator != Operator::Pipe) {
            let before = (previous == Operator::Or).then(|| scope.clone());
            let printed = match pipeline {
                [(only, _)] => self.statement(only, scope, None),
                stages => stages.iter().fold(None, |input, (stage, _)| {
                    self.statement(stage, &mut scope.clone(), input)
                }),
            };
            output = printed.filter(|_| previous == Operator::End);
            before.inspect(|before| scope.doubt(before, self.budget));
            previous = pipeline.last().map_or(Operator::End, |(_, operator)| *operator);
            if before_doubt.is_none() && previous == Operator::And && !is_sure(&pipeline[0].0) {
                before_doubt = Some(scope.clone());
            }
        }
        before_doubt.inspect(|before| scope.doubt(before, self.budget));
        output
    }

    pub fn statement(&mut self, statement: &Statement, scope: &mut Scope, input: Output) -> Output {
        let budget = self.budget;
        let _level = budget.descend()?;
        match statement {
            Statement::Simple(simple) => return self.simple(simple, scope, input),
            Statement::Group(list) => return self.list(list, scope),
            Statement::Subshell(list) => return self.list(list, &mut scope.clone()),
            Statement::Maybe(list) => self.maybe(list, scope),
            Statement::Loop(list) => self.repeat(list, scope),
            Statement::For { name, values, body } => self.for_loop(name, values, body, scope),
            Statement::Function { name, body } => scope.define(name, body, budget),
        }
        None
    }

    fn maybe(&mut self, list: &List, scope: &mut Scope) {
        let before = scope.clone();
        self.list(list, scope);
        scope.doubt(&before, self.budget);
    }

    /// One pass of a loop, which may end early.
    fn pass(&mut self, body: &List, scope: &mut Scope) {
        let earlier = self.jumps.len();
        self.list(body, scope);
        self.jumps[earlier..].iter().for_each(|jump| scope.doubt(jump, self.budget));
    }

    /// Follows a body once for all of its passes: whatever a pass changes is unknown in it.
    fn repeat(&mut self, body: &List, scope: &mut Scope) {
        let (commands, jumps) = (self.commands.len(), self.jumps.len());
        let mut entry = scope.clone();
        self.pass(body, scope);
        while self.budget.spend(1) && entry.widen(scope, self.budget) {
            self.commands.truncate(commands);
            self.jumps.truncate(jumps);
            *scope = entry.clone();
            self.pass(body, scope);
        }
        scope.doubt(&entry, self.budget);
    }

    fn for_loop(&mut self, name: &str, values: &[Parts], body: &List, scope: &mut Scope) {
        let values: Vec<_> = values.iter().flat_map(|value| self.fields(value, scope)).collect();
        let is_plain =
            |value: &Word| value.known().is_some_and(|text| !text.contains(['*', '?', '[']));
        let is_short = (1..=UNROLLED).contains(&values.len()) && self.budget.is_ample();
        if is_short && values.iter().all(is_plain) {
            let earlier = self.jumps.len();
            for value in values {
                scope.assign(name, value, false, self.budget);
                self.pass(body, scope);
            }
            self.jumps[earlier..].iter().for_each(|jump| scope.doubt(jump, self.budget));
            return;
        }
        if !name.is_empty() {
            scope.assign(name, Word::Unknown(format!("${name}")), false, self.budget);
        }
        self.repeat(body, scope);
    }

    fn simple(&mut self, simple: &Simple, scope: &mut Scope, piped: Output) -> Output {
        let prefix = simple.words.iter().take_while(|word| assigned_name(word).is_some()).count();
        let (assignments, written) = simple.words.split_at(prefix);
        if let Some([Part::Opaque { source, .. }]) = written.first().map(Vec::as_slice)
            && source.starts_with(['[', '('])
        {
            // `[[ … ]]` and `(( … ))` run nothing but their substitutions.
            self.text(&written[0], scope);
            return None;
        }
        let declares = written.first().and_then(|first| bare(first));
        let declares =
            declares.is_some_and(|name| listed("export declare typeset local readonly", name));
        let mut words = Vec::new();
        for word in written {
            match declares && assigned_name(word).is_some() {
                true => words.push(self.text(word, scope)),
                false => words.extend(self.fields(word, scope)),
            }
        }
        for other in &simple.others {
            self.text(other, scope);
        }
        let writes: Vec<_> = simple.outputs.iter().map(|file| self.text(file, scope)).collect();
        let input = simple.input.as_ref().map(|input| self.text(input, scope)).or(piped);

        let mut own = (!words.is_empty() && prefix > 0).then(|| scope.clone());
        let export = own.is_some();
        let scope = own.as_mut().unwrap_or(scope);
        for word in assignments {
            let whole = self.text(word, scope);
            if let Some((name, value)) = assignment(whole.text()) {
                scope.assign(name, whole.with_text(value), export, self.budget);
            }
        }
        let earlier = self.commands.len();
        let output = self.launch(words, scope, input);
        if let Some(last) = self.commands.iter_mut().skip(earlier).next_back() {
            last.writes.extend(writes);
        }
        output.filter(|_| simple.others.is_empty() && simple.outputs.is_empty())
    }
}

fn assigned_name(word: &[Part]) -> Option<&str> {
    match word.first()? {
        Part::Bare(text) => assignment(text).map(|(name, _)| name),
        _ => None,
    }
}

/// Whether a statement only prepares the shell. Those are taken to succeed.
fn is_sure(statement: &Statement) -> bool {
    let Statement::Simple(simple) = statement else { return false };
    let program = simple.words.iter().find(|word| assigned_name(word).is_none());
    let prepares = |name| listed("cd pushd export unset set source . mkdir true :", name);
    program.is_none_or(|word| bare(word).is_some_and(prepares))
}
