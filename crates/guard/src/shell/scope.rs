//! What a shell knows at one point of a line.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::budget::Budget;
use super::command::Environment;
use super::syntax::Statement;
use super::{Variable, Word};

/// The cost of copying one entry of a map.
const ENTRY: usize = 16;

#[derive(Clone, Default)]
pub struct Scope {
    pub environment: Arc<Environment>,
    pub functions: Rc<BTreeMap<String, Rc<Statement>>>,
    /// `$1` and on, in a function or after `sh -c`.
    pub parameters: Option<Rc<[Word]>>,
    pub dir: Option<Rc<Word>>,
    pub wrappers: Rc<Vec<String>>,
    pub background: bool,
    /// `set -a`.
    pub exports_all: bool,
    /// The script was built from unknown words, so a `$` may be theirs even in single quotes.
    pub is_template: bool,
}

impl Scope {
    pub fn value(&self, name: &str) -> Option<&Word> {
        self.environment.variables.get(name)?.value()
    }

    /// The environment to change. Commands share it, so that may take a copy.
    pub fn environment(&mut self, budget: &Budget) -> &mut Environment {
        if Arc::strong_count(&self.environment) > 1 {
            budget.spend(size(&self.environment));
        }
        Arc::make_mut(&mut self.environment)
    }

    pub fn set(&mut self, name: &str, variable: Variable, budget: &Budget) {
        self.environment(budget).variables.insert(name.to_owned(), variable);
    }

    /// Carries out `name=value`, or `name+=value` if the name ends in `+`.
    pub fn assign(&mut self, name: &str, mut value: Word, export: bool, budget: &Budget) {
        let plain = name.trim_end_matches('+');
        if plain != name {
            let start = self.value(plain).cloned().unwrap_or(Word::Unknown(format!("${plain}")));
            let known = start.known().and(value.known()).is_some();
            value = Word::new([start.text(), value.text()].concat(), known);
            budget.spend(value.text().len());
        }
        let before = self.environment.variables.get(plain);
        let export = export || self.exports_all || matches!(before, Some(Variable::Exported(_)));
        let variable = if export { Variable::Exported(value) } else { Variable::Assigned(value) };
        self.set(plain, variable, budget);
    }

    pub fn define(&mut self, name: &str, body: &Rc<Statement>, budget: &Budget) {
        budget.spend(self.functions.keys().map(|name| ENTRY + name.len()).sum());
        Rc::make_mut(&mut self.functions).insert(name.to_owned(), Rc::clone(body));
    }

    pub fn change_dir(&mut self, to: &Word) {
        let is_absolute = to.text().starts_with(['/', '~', '$']);
        self.dir = Some(Rc::new(match &self.dir {
            Some(from) if !is_absolute => Word::new(
                format!("{}/{}", from.text().trim_end_matches('/'), to.text()),
                from.known().and(to.known()).is_some(),
            ),
            _ => to.clone(),
        }));
    }

    /// A new shell sees a variable that was not exported only if the first one inherited it.
    pub fn enter_new_shell(&mut self, budget: &Budget) {
        self.exports_all = false;
        for variable in self.environment(budget).variables.values_mut() {
            if let Variable::Assigned(word) = variable {
                *word = Word::Unknown(word.text().to_owned());
            }
        }
    }

    /// Takes over what a function or `eval` did in the same shell.
    pub fn adopt(&mut self, inner: Self) {
        let Self { environment, functions, dir, exports_all, .. } = inner;
        *self = Self { environment, functions, dir, exports_all, ..self.clone() };
    }

    /// `$PWD`, if the folder in which the line starts is known.
    pub fn working_dir(&self) -> Option<Word> {
        let start = self.value("PWD")?;
        Some(match self.dir.as_deref() {
            None => start.clone(),
            Some(dir) if dir.text().starts_with(['/', '~', '$']) => dir.clone(),
            Some(dir) => {
                let known = start.known().and(dir.known()).is_some();
                Word::new(format!("{}/{}", start.text(), dir.text()), known)
            }
        })
    }

    /// Makes unknown whatever has changed since `before`, as the change may not have happened.
    pub fn doubt(&mut self, before: &Self, budget: &Budget) {
        self.doubt_place(before, budget);
        if Arc::ptr_eq(&self.environment, &before.environment) {
            return;
        }
        budget.spend(size(&self.environment));
        for (name, variable) in &mut self.environment(budget).variables {
            if before.environment.variables.get(name) != Some(variable) {
                *variable = doubted(name, variable);
            }
        }
    }

    /// Makes unknown a variable that a function has declared, and so may have had its own of.
    pub fn doubt_local(&mut self, name: &str, before: &Self, budget: &Budget) {
        let outer = before.environment.variables.get(name).unwrap_or(&Variable::Unset);
        self.set(name, doubted(name, outer), budget);
    }

    /// Makes unknown whatever is different in `later`. Tells whether any of it was certain.
    pub fn widen(&mut self, later: &Self, budget: &Budget) -> bool {
        let mut widened = self.doubt_place(later, budget);
        budget.spend(size(&later.environment));
        for (name, changed) in &later.environment.variables {
            let own = self.environment.variables.get(name);
            if own != Some(changed) && !matches!(self.value(name), Some(Word::Unknown(_))) {
                self.set(name, doubted(name, own.unwrap_or(&Variable::Unset)), budget);
                widened = true;
            }
        }
        widened
    }

    /// Makes the folder and `$1` unknown if they differ. Tells whether they were certain.
    fn doubt_place(&mut self, other: &Self, budget: &Budget) -> bool {
        let count = self.parameters.as_ref().map_or(0, |words| words.len());
        budget.spend(1 + count + self.dir.as_ref().map_or(0, |dir| dir.text().len() / 8));
        let moved = self.dir != other.dir && self.dir.as_ref().is_none_or(|d| d.known().is_some());
        if moved {
            self.dir =
                Some(Rc::new(self.dir.as_deref().map_or(Word::Unknown(".".into()), Word::doubted)));
        }
        let has_known = |words: &&Rc<[Word]>| words.iter().any(|word| word.known().is_some());
        let shifted = self.parameters.as_ref().filter(|_| self.parameters != other.parameters);
        let Some(words) = shifted.filter(has_known) else { return moved };
        self.parameters = Some(words.iter().map(Word::doubted).collect());
        true
    }
}

fn doubted(name: &str, variable: &Variable) -> Variable {
    match variable {
        Variable::Exported(word) => Variable::Exported(word.doubted()),
        Variable::Assigned(word) => Variable::Assigned(word.doubted()),
        Variable::Unset => Variable::Assigned(Word::Unknown(format!("${name}"))),
    }
}

fn size(environment: &Environment) -> usize {
    let length = |variable: &Variable| variable.value().map_or(0, |word| word.text().len());
    environment.variables.iter().map(|(name, value)| ENTRY + (name.len() + length(value)) / 8).sum()
}
