//! Tells a file's language, from the built-in table and the user's additions.

mod braces;
mod common;
mod others;
mod scripts;
mod settings;
mod table;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

pub(super) use braces::{CSS, JAVASCRIPT, PHP, SCSS, TYPESCRIPT};
use table::LANGUAGES;

use super::config::{LanguageConfig, ScanConfigError};
use super::lex::rule::{self, Rule, Syntax};
use super::lex::{self, Comment};

/// A row of the table. Its lists are separated by spaces.
#[derive(Debug)]
pub struct Language {
    name: &'static str,
    syntax: Syntax<'static>,
    extensions: &'static str,
    filenames: &'static str,
    shebangs: &'static str,
}

/// A language as the user has it: a built-in syntax, delimiters of their own, or both.
#[derive(Clone, Debug)]
pub struct Dialect {
    pub name: String,
    base: Syntax<'static>,
    own: LanguageConfig,
}

impl Dialect {
    fn configured(name: &str, own: &LanguageConfig) -> Result<Self, ScanConfigError> {
        let like = own.like.as_deref().unwrap_or(name);
        let base = LANGUAGES.iter().find(|language| language.name.eq_ignore_ascii_case(like));
        if base.is_none() && own.like.is_some() {
            return Err(ScanConfigError::UnknownLanguage {
                language: name.into(),
                like: like.into(),
            });
        }
        let pairs = own.block_comments.iter().chain(&own.strings).chain(&own.raw_strings);
        let delimiters: Vec<_> = pairs.flatten().chain(&own.line_comments).collect();
        let is_built_in = base.is_some() && own.like.is_none();
        let problem = if delimiters
            .iter()
            .any(|text| text.trim().is_empty() || text.contains(['\n', '\r']))
        {
            "has a delimiter that is blank or holds a line break"
        } else if own.extensions.iter().chain(&own.shebangs).any(|it| it.contains([' ', ',', '/']))
            || own.filenames.iter().any(|name| name.contains('/'))
        {
            "has an extension, file name or shebang that is a list or a path: give one name in each string"
        } else if base.is_none() && own.line_comments.is_empty() && own.block_comments.is_empty() {
            "needs `like`, `line_comments` or `block_comments`"
        } else if !is_built_in
            && own.extensions.is_empty()
            && own.filenames.is_empty()
            && own.shebangs.is_empty()
        {
            "needs `extensions`, `filenames` or `shebangs`"
        } else if base.is_some_and(|base| matches!(base.syntax, Syntax::Custom(_)))
            && !delimiters.is_empty()
        {
            "is based on markup or YAML, to which no delimiters can be added"
        } else {
            let base = base.map_or(Syntax::Rules(&[]), |base| base.syntax);
            return Ok(Self { name: name.into(), base, own: own.clone() });
        };
        Err(ScanConfigError::Language { language: name.into(), problem })
    }

    pub fn comments(&self, src: &[u8]) -> Vec<Comment> {
        let Syntax::Rules(base) = self.base else { return lex::comments(src, self.base) };
        let own = &self.own;
        let block = if own.nested_comments { rule::nested } else { rule::block };
        let mut rules: Vec<Rule<'_>> =
            own.line_comments.iter().map(|open| rule::line(open)).collect();
        rules.extend(own.block_comments.iter().map(|[open, close]| block(open, close)));
        rules
            .extend(own.strings.iter().map(|[open, close]| rule::long(open, close, rule::ESCAPES)));
        rules
            .extend(own.raw_strings.iter().map(|[open, close]| rule::long(open, close, rule::RAW)));
        rules.sort_by_key(|rule| std::cmp::Reverse(rule.opener_len()));
        rules.extend(base);
        lex::comments(src, Syntax::Rules(&rules))
    }
}

/// Finds languages by lower-case names of files and programs.
#[derive(Clone, Debug, Default)]
pub struct Languages {
    dialects: Vec<Dialect>,
    extensions: HashMap<String, usize>,
    filenames: HashMap<String, usize>,
    /// File names with a `*`: what stands before it, and what after.
    patterns: Vec<(String, String, usize)>,
    shebangs: HashMap<String, usize>,
}

/// Extensions that `Dockerfile.*` and its like must not claim.
const PROSE_AND_DATA: &[&str] =
    &["txt", "rst", "json", "patch", "diff", "log", "csv", "orig", "rej", "bak"];

impl Languages {
    pub fn built_in() -> Self {
        let mut languages = Self::default();
        for row in LANGUAGES {
            let dialect =
                Dialect { name: row.name.into(), base: row.syntax, own: LanguageConfig::default() };
            languages.add(
                dialect,
                [row.extensions, row.filenames, row.shebangs]
                    .map(|list| list.split_whitespace().collect()),
            );
        }
        languages
    }

    pub fn extend(
        &mut self,
        configs: &BTreeMap<String, LanguageConfig>,
    ) -> Result<(), ScanConfigError> {
        for (name, own) in configs {
            let lists = [&own.extensions, &own.filenames, &own.shebangs];
            self.add(
                Dialect::configured(name, own)?,
                lists.map(|list| list.iter().map(String::as_str).collect()),
            );
        }
        Ok(())
    }

    fn add(&mut self, dialect: Dialect, [extensions, filenames, shebangs]: [Vec<&str>; 3]) {
        let known =
            self.dialects.iter().position(|known| known.name.eq_ignore_ascii_case(&dialect.name));
        let index = known.unwrap_or(self.dialects.len());
        match self.dialects.get_mut(index) {
            Some(known) => *known = dialect,
            None => self.dialects.push(dialect),
        }
        self.extensions.extend(
            extensions
                .iter()
                .map(|text| (text.trim_start_matches(['*', '.']).to_lowercase(), index)),
        );
        self.shebangs.extend(shebangs.iter().map(|text| (text.to_lowercase(), index)));
        for name in filenames.iter().map(|text| text.to_lowercase()) {
            match name.split_once('*') {
                Some((start, end)) => self.patterns.push((start.into(), end.into(), index)),
                None => _ = self.filenames.insert(name, index),
            }
        }
    }

    /// The language that a file's name alone gives. The longest extension wins.
    pub fn by_name(&self, path: &Path) -> Option<&Dialect> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let by_extension =
            || name.match_indices('.').find_map(|(dot, _)| self.extensions.get(&name[dot + 1..]));
        let by_pattern = || {
            let is_prose = name.ends_with('~')
                || name.rsplit('.').next().is_some_and(|end| PROSE_AND_DATA.contains(&end));
            let fits = |start: &str, end: &str| {
                name.starts_with(start) && name.ends_with(end) && !(is_prose && end.is_empty())
            };
            self.patterns
                .iter()
                .rev()
                .find(|(start, end, _)| fits(start, end))
                .map(|(.., index)| index)
        };
        self.filenames
            .get(&name)
            .or_else(by_extension)
            .or_else(by_pattern)
            .map(|&index| &self.dialects[index])
    }

    /// The language of a file. Without an extension, its `#!` line comes first.
    pub fn find(&self, path: &Path, src: &[u8]) -> Option<&Dialect> {
        let by_shebang = || self.by_shebang(src).filter(|_| may_be_script(path));
        let dialect = by_shebang().or_else(|| self.by_name(path))?;
        let has_line = |starts: &[&str]| {
            let mut lines = src.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
            lines.any(|line| starts.iter().any(|start| line.starts_with(start.as_bytes())))
        };
        // Extensions that two languages share.
        let other = match (dialect.name.as_str(), path.extension().and_then(|end| end.to_str())) {
            ("matlab", Some("m"))
                if has_line(OBJECTIVE_C_LINES) || memchr::memmem::find(src, b"; //").is_some() =>
            {
                "objective-c"
            }
            ("perl", Some("pl"))
                if has_line(&[":- ", "% "]) && !has_line(&["#!", "use ", "my "]) =>
            {
                "prolog"
            }
            ("typescript", Some("ts")) if src.starts_with(b"<?xml") => "xml",
            _ => return Some(dialect),
        };
        self.dialects.iter().find(|dialect| dialect.name == other)
    }

    fn by_shebang(&self, src: &[u8]) -> Option<&Dialect> {
        let line = src.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
        let line = String::from_utf8_lossy(line).to_lowercase();
        let words =
            line.split_whitespace().filter(|word| !word.starts_with('-') && !word.contains('='));
        let program =
            words.filter_map(|word| word.rsplit('/').next()).find(|&program| program != "env")?;
        let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        self.shebangs
            .get(program)
            .or(self.shebangs.get(unversioned))
            .map(|&index| &self.dialects[index])
    }
}

const OBJECTIVE_C_LINES: &[&str] =
    &["#import", "#include", "#define", "@i", "@end", "- (", "+ (", "//", "/*", "NS"];

/// Whether a `#!` line would count in a file of this name.
pub fn may_be_script(path: &Path) -> bool {
    path.extension().is_none_or(|extension| {
        ["cgi", "command", "in", "run"].iter().any(|known| extension == *known)
    })
}
