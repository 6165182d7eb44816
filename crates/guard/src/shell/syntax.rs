//! Groups tokens into commands. Whatever is out of place is skipped, so every script has a reading.

use std::iter::Peekable;
use std::rc::Rc;
use std::vec::IntoIter;

use super::budget::Budget;
use super::listed;
use super::part::{Parts, bare};
use super::tokens::{Operator, Token, tokenize};

/// Statements, each with the operator after it.
pub type List = Vec<(Statement, Operator)>;

pub enum Statement {
    Simple(Simple),
    /// `{ … }`, and the redirections after any group.
    Group(List),
    Subshell(List),
    /// A branch or a loop's body, which may not run.
    Maybe(List),
    /// The condition and body of `while` or `until`.
    Loop(List),
    For {
        name: String,
        values: Vec<Parts>,
        body: List,
    },
    Function {
        name: String,
        body: Rc<Statement>,
    },
}

#[derive(Default)]
pub struct Simple {
    pub words: Vec<Parts>,
    /// Words that are expanded but are no arguments, such as the files that it reads.
    pub others: Vec<Parts>,
    /// The files that it is redirected to.
    pub outputs: Vec<Parts>,
    pub input: Option<Parts>,
}

const CLOSERS: &str = "} then elif else fi done esac";

struct Parser<'a> {
    tokens: Peekable<IntoIter<Token>>,
    budget: &'a Budget,
}

pub fn parse(source: &str, budget: &Budget) -> List {
    let mut parser = Parser { tokens: tokenize(source, budget).into_iter().peekable(), budget };
    let mut list = parser.list();
    while parser.tokens.next().is_some() && budget.spend(1) {
        list.extend(parser.list());
    }
    list
}

impl Parser<'_> {
    fn keyword(&mut self) -> &str {
        match self.tokens.peek() {
            Some(Token::Word(parts)) => bare(parts).unwrap_or_default(),
            _ => "",
        }
    }

    fn take_keyword(&mut self, keywords: &str) -> bool {
        listed(keywords, self.keyword()) && self.tokens.next().is_some()
    }

    fn take(&mut self, operator: Operator) -> bool {
        self.tokens.next_if_eq(&Token::Operator(operator)).is_some()
    }

    fn skip_line_ends(&mut self) {
        while self.take(Operator::End) {}
    }

    fn word(&mut self) -> Option<Parts> {
        self.tokens.next_if_map(|token| match token {
            Token::Word(parts) => Ok(parts),
            other => Err(other),
        })
    }

    fn name(&mut self) -> String {
        self.word().as_deref().and_then(bare).unwrap_or_default().to_owned()
    }

    /// Statements up to a token that closes a group.
    fn list(&mut self) -> List {
        let mut list = Vec::new();
        loop {
            self.skip_line_ends();
            let is_closed = matches!(
                self.tokens.peek(),
                None | Some(Token::Operator(Operator::Close | Operator::EndCase))
            );
            if is_closed || listed(CLOSERS, self.keyword()) || self.keyword() == "do" {
                return list;
            }
            let Some(statement) = self.statement() else { return list };
            use Operator::{And, Background, End, Or, Pipe};
            let operator = [End, And, Or, Pipe, Background].into_iter().find(|&o| self.take(o));
            list.push((statement, operator.unwrap_or(End)));
        }
    }

    fn statement(&mut self) -> Option<Statement> {
        let budget = self.budget;
        let _level = budget.descend()?;
        while self.take_keyword("!") {}
        let group = if self.take(Operator::Open) {
            let list = self.list();
            self.take(Operator::Close);
            Statement::Subshell(list)
        } else if self.take_keyword("{") {
            Statement::Group(self.list_until("}"))
        } else if self.take_keyword("if") {
            let mut list = self.list();
            while self.take_keyword("then elif else") {
                list.push((Statement::Maybe(self.list()), Operator::End));
            }
            self.take_keyword("fi");
            Statement::Group(list)
        } else if self.take_keyword("while until") {
            let mut list = self.list();
            list.push((Statement::Maybe(self.body()), Operator::End));
            Statement::Loop(list)
        } else if self.take_keyword("for select foreach") {
            self.for_loop()
        } else if self.take_keyword("case") {
            self.case()
        } else if self.take_keyword("function") {
            let name = self.name();
            self.take(Operator::Open);
            return self.function(name);
        } else {
            return self.simple();
        };
        let mut redirections = Simple::default();
        self.fill(&mut redirections, false);
        redirections.others.extend(redirections.input.take());
        if redirections.others.is_empty() && redirections.outputs.is_empty() {
            return Some(group);
        }
        let both = [Statement::Simple(redirections), group];
        Some(Statement::Group(both.map(|statement| (statement, Operator::End)).into()))
    }

    fn list_until(&mut self, closer: &str) -> List {
        let list = self.list();
        self.take_keyword(closer);
        list
    }

    /// A loop's body. zsh does not need `do`.
    fn body(&mut self) -> List {
        self.skip_line_ends();
        match self.take_keyword("do") {
            true => self.list_until("done"),
            false => self.statement().map(|body| (body, Operator::End)).into_iter().collect(),
        }
    }

    fn for_loop(&mut self) -> Statement {
        let name = self.name();
        self.take_keyword("in");
        let mut values = Vec::new();
        let mut open = 0_usize;
        while open > 0 || self.keyword() != "do" {
            match self.tokens.next() {
                Some(Token::Word(parts)) => values.push(parts),
                Some(Token::Operator(Operator::Open)) => open += 1,
                Some(Token::Operator(Operator::Close)) if open > 1 => open -= 1,
                None | Some(Token::Operator(Operator::Close)) => break,
                Some(_) if open == 0 => break,
                Some(_) => {}
            }
        }
        Statement::For { name, values, body: self.body() }
    }

    fn case(&mut self) -> Statement {
        let subject = Simple { others: self.word().into_iter().collect(), ..Simple::default() };
        let mut list = vec![(Statement::Simple(subject), Operator::End)];
        loop {
            self.skip_line_ends();
            self.take_keyword("in");
            self.skip_line_ends();
            let ends_pattern = |token| token == Token::Operator(Operator::Close);
            if self.take_keyword("esac") || !self.tokens.any(ends_pattern) {
                return Statement::Group(list);
            }
            list.push((Statement::Maybe(self.list()), Operator::End));
            self.take(Operator::EndCase);
        }
    }

    fn function(&mut self, name: String) -> Option<Statement> {
        self.take(Operator::Close);
        self.skip_line_ends();
        Some(Statement::Function { name, body: Rc::new(self.statement()?) })
    }

    fn simple(&mut self) -> Option<Statement> {
        let mut simple = Simple::default();
        if listed("time coproc", self.keyword()) {
            simple.words.extend(self.word());
            self.take_keyword("-p");
            let opens = self.tokens.peek() == Some(&Token::Operator(Operator::Open));
            if opens || listed("{ ! if for while until case", self.keyword()) {
                return self.statement();
            }
        }
        self.fill(&mut simple, true);
        if let [name] = simple.words.as_slice()
            && let Some(name) = bare(name)
            && self.take(Operator::Open)
            && self.tokens.peek() == Some(&Token::Operator(Operator::Close))
        {
            return self.function(name.to_owned());
        }
        Some(Statement::Simple(simple))
    }

    fn fill(&mut self, simple: &mut Simple, with_words: bool) {
        while let Some(token) = self.tokens.next_if(|token| match token {
            Token::Word(_) => with_words,
            Token::File(_) | Token::Output(_) | Token::Input(_) => true,
            Token::Operator(_) => false,
        }) {
            match token {
                Token::Word(parts) => simple.words.push(parts),
                Token::File(parts) => simple.others.push(parts),
                Token::Output(parts) => simple.outputs.push(parts),
                Token::Input(parts) => simple.others.extend(simple.input.replace(parts)),
                Token::Operator(_) => {}
            }
        }
    }
}
