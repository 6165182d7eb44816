//! Turns a word as written into the words that a program gets.

use super::Word;
use super::part::{Part, name_length};
use super::scope::Scope;
use super::walk::Walk;

/// Stands for output that cannot be foreseen.
pub const UNFORESEEN: &str = "$(…)";

/// Words under construction.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    open: Option<(String, bool)>,
}

impl Fields {
    fn push(&mut self, text: &str, known: bool) {
        let open = self.open.get_or_insert((String::new(), true));
        open.0.push_str(text);
        open.1 &= known;
    }

    fn close(&mut self) {
        self.done.extend(self.open.take().map(|(text, known)| Word::new(text, known)));
    }

    fn push_value(&mut self, value: &Word, split: bool) {
        let known = value.known().is_some();
        if !split {
            return self.push(value.text(), known);
        }
        for (index, field) in value.text().split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.close();
            }
            if !field.is_empty() {
                self.push(field, known);
            }
        }
    }
}

impl Walk<'_> {
    /// Expands an argument, which may become any number of words.
    pub fn fields(&mut self, parts: &[Part], scope: &Scope) -> Vec<Word> {
        self.expand(parts, scope, true)
    }

    /// Expands the value of an assignment, or a here-document.
    pub fn text(&mut self, parts: &[Part], scope: &Scope) -> Word {
        Word::join(&self.expand(parts, scope, false))
    }

    fn expand(&mut self, parts: &[Part], scope: &Scope, split: bool) -> Vec<Word> {
        let mut fields = Fields::default();
        for part in parts {
            let (values, split) = match part {
                Part::Bare(text) | Part::Quoted(text) => {
                    let is_list = matches!(part, Part::Bare(_)) && split && has_braces(text);
                    let known = !(is_list || scope.is_template && text.contains('$'));
                    (vec![Word::new(text, known)], false)
                }
                Part::Variable { source, quoted } => {
                    (variable(source, scope), split && (!quoted || source.contains("[@]")))
                }
                Part::Output { script, quoted } => {
                    let output = self.script(script, &mut scope.clone());
                    let output =
                        output.map(|word| word.with_text(word.text().trim_end_matches('\n')));
                    (vec![output.unwrap_or(Word::Unknown(UNFORESEEN.into()))], split && !quoted)
                }
                Part::Opaque { source, scripts } => {
                    for script in scripts {
                        self.script(script, &mut scope.clone());
                    }
                    let text = if scripts.is_empty() { source } else { UNFORESEEN };
                    (vec![Word::Unknown(text.to_owned())], false)
                }
            };
            if !self.budget.spend(values.iter().map(|value| 8 + value.text().len()).sum()) {
                break;
            }
            for (index, value) in values.iter().enumerate() {
                if index > 0 {
                    fields.close();
                }
                fields.push_value(value, split);
            }
        }
        fields.close();
        fields.done
    }
}

fn has_braces(text: &str) -> bool {
    let inside = text.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
    inside.is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
}

/// The value of `$NAME` and its kin, which for `$@` is several words.
fn variable(source: &str, scope: &Scope) -> Vec<Word> {
    let inner = source.trim_start_matches(['$', '{']).trim_end_matches('}');
    let (name, modifier) = inner.split_at(name_length(inner));
    let working_dir = (name == "PWD").then(|| scope.working_dir()).flatten();
    let value = match (&scope.parameters, name.parse::<usize>()) {
        (Some(parameters), _) if matches!(inner, "@" | "*") => return parameters.to_vec(),
        (Some(parameters), Ok(number @ 1..)) => parameters.get(number - 1),
        _ => working_dir.as_ref().or(scope.value(name)),
    };
    let has_default = modifier.starts_with(":-") || modifier.starts_with(":=");
    vec![match value {
        Some(value) if modifier.is_empty() => value.clone(),
        Some(value) if has_default && !value.text().is_empty() => value.clone(),
        Some(array) if modifier == "[@]" => {
            Word::Unknown(array.text().replace(['(', ')', '"', '\''], " "))
        }
        _ => Word::Unknown(source.to_owned()),
    }]
}
