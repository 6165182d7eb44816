//! Commands that change the shell, and those whose output can be foreseen.

use std::rc::Rc;

use super::budget::Budget;
use super::part::{assignment, decode, name_length};
use super::scope::Scope;
use super::walk::Output;
use super::{Variable, Word};

/// Applies what `program` does to the shell that runs it.
pub fn apply(program: &str, arguments: &[Word], scope: &mut Scope, budget: &Budget) {
    let (options, operands) = split_options(arguments);
    let has = |letter: char| options.iter().any(|option| option.text().contains(letter));
    match program {
        "cd" | "pushd" | "popd" => match operands.first() {
            None if program == "cd" => scope.change_dir(&Word::Known("~".into())),
            Some(to) if to.text() != "-" => {
                scope.change_dir(to);
                budget.spend(scope.dir.as_ref().map_or(0, |dir| dir.text().len()));
            }
            _ => scope.change_dir(&Word::Unknown("$OLDPWD".into())),
        },
        "export" | "declare" | "typeset" | "local" | "readonly" if !has('f') => {
            let export = program == "export" || has('x');
            for word in operands {
                let name = word.text();
                match (assignment(name), scope.value(name)) {
                    _ if program == "export" && has('n') => {
                        scope.set(name, Variable::Unset, budget)
                    }
                    (Some((name, value)), _) => {
                        scope.assign(name, word.with_text(value), export, budget);
                    }
                    (None, _) if program == "local" => forget(name, export, scope, budget),
                    (None, None) if export => forget(name, export, scope, budget),
                    (None, Some(value)) => scope.assign(name, value.clone(), export, budget),
                    (None, None) => {}
                }
            }
        }
        "unset" if !has('f') => {
            operands.iter().for_each(|name| scope.set(name.text(), Variable::Unset, budget));
        }
        "read" => operands.iter().for_each(|name| forget(name.text(), false, scope, budget)),
        "printf" if has('v') => {
            operands.iter().take(1).for_each(|name| forget(name.text(), false, scope, budget))
        }
        "set" if options.last().is_some_and(|option| option.text() == "--") => {
            scope.parameters = Some(operands.into());
        }
        "set" if has('a') => scope.exports_all = true,
        "shift" => {
            let count = operands.first().map_or(Some(1), |count| count.known()?.parse().ok());
            let rest = |all: Rc<[Word]>| {
                budget.spend(all.iter().map(|word| 8 + word.text().len()).sum());
                Some(all.get(count?..)?.into())
            };
            scope.parameters = scope.parameters.take().and_then(rest);
        }
        _ => {}
    }
}

fn forget(name: &str, export: bool, scope: &mut Scope, budget: &Budget) {
    scope.assign(name, Word::Unknown(format!("${name}")), export, budget);
}

/// The names in the arguments of `local` and its kin.
pub fn declared(arguments: &[Word]) -> impl Iterator<Item = String> {
    let name = |word: &Word| word.text()[..name_length(word.text())].to_owned();
    split_options(arguments).1.iter().map(name)
}

/// What `program` prints: enough for `echo make | sh` and `$(which cargo)`.
pub fn output(program: &str, arguments: &[Word], scope: &Scope, input: Output) -> Output {
    let (_, operands) = split_options(arguments);
    match (program, operands) {
        ("echo", _) => Some(Word::join(operands)),
        ("pwd", []) => scope.working_dir(),
        ("cat", []) | ("tee", _) => input,
        ("which" | "command", [name]) => Some(Word::Unknown(name.text().to_owned())),
        ("printf", [format]) => Some(format.with_text(decode(format.text()))),
        ("printf", [format, values @ ..]) if matches!(format.text(), "%s" | "%s\\n" | "%s\n") => {
            let texts: Vec<_> = values.iter().map(Word::text).collect();
            let separator = if format.text() == "%s" { "" } else { "\n" };
            Some(Word::join(values).with_text(texts.join(separator)))
        }
        _ => None,
    }
}

fn split_options(arguments: &[Word]) -> (&[Word], &[Word]) {
    let is_option = |word: &&Word| word.text().len() > 1 && word.text().starts_with('-');
    arguments.split_at(arguments.iter().take_while(is_option).count())
}
