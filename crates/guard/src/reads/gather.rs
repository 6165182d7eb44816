//! Finds a repository's instructions, in the order in which they are given.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::mentions;
use super::tree::{Content, Tree};

const IMPORT_DEPTH: u8 = 3;
const MOST_FILES: usize = 100;
/// How far a file is searched for the names of others.
const SEARCHED: usize = 128 << 10;
const SETTINGS: &str = ".claude/settings.json";

pub struct File {
    /// From the repository's top.
    pub path: PathBuf,
    pub content: Content,
    /// The most levels of imports that were followed from it.
    depth: u8,
}

pub struct Instructions {
    pub files: Vec<File>,
    /// There may be more than were looked for.
    pub is_partial: bool,
}

struct Gatherer<'a> {
    tree: Tree<'a>,
    limit: usize,
    /// Where the settings really are. However they are reached, their `env` stays out.
    settings: Option<PathBuf>,
    files: Vec<File>,
}

pub fn gather(root: &Path, budget: usize) -> Instructions {
    let mut tree = Tree::new(root);
    let settings = tree.resolve(Path::new(SETTINGS));
    let mut all = Gatherer { tree, limit: SEARCHED.max(budget), settings, files: Vec::new() };
    for name in ["CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md"] {
        all.add(Path::new(name), IMPORT_DEPTH);
    }
    for rule in all.tree.markdown_under(Path::new(".claude/rules")) {
        all.add(&rule, IMPORT_DEPTH);
    }
    all.add(Path::new(SETTINGS), 0);
    for at in 0..all.files.len() {
        let (dir, names) = all.mentioned(at, mentions::required);
        for name in names {
            // Prose names a file from the top, and a link from its own folder.
            if !all.add(&dir.join(&name), 0) && dir.parent().is_some() {
                all.add(Path::new(&name), 0);
            }
        }
    }
    let is_partial = all.tree.is_spent() || all.files.len() == MOST_FILES;
    Instructions { files: all.files, is_partial }
}

impl Gatherer<'_> {
    /// Adds a file and `depth` levels of its imports, and tells whether there is such a file.
    fn add(&mut self, path: &Path, depth: u8) -> bool {
        let Some(path) = self.tree.resolve(path) else { return false };
        let at = match self.files.iter().position(|file| file.path == path) {
            Some(at) if self.files[at].depth >= depth => return true,
            Some(at) => at,
            None if self.files.len() == MOST_FILES => return true,
            None => {
                let Some(content) = self.read(&path) else { return false };
                self.files.push(File { path, content, depth });
                self.files.len() - 1
            }
        };
        self.files[at].depth = depth;
        if let Some(depth) = depth.checked_sub(1) {
            let (dir, names) = self.mentioned(at, mentions::imports);
            for name in names {
                self.add(&dir.join(name), depth);
            }
        }
        true
    }

    fn read(&self, path: &Path) -> Option<Content> {
        let is_settings = self.settings.as_deref() == Some(path) || path.ends_with(SETTINGS);
        match self.tree.read(path, self.limit)? {
            Content::Text(text) if text.trim().is_empty() => None,
            Content::Text(text) if is_settings => match serde_json::from_str(&text) {
                Ok(settings) => hooks_and_permissions(&settings).map(Content::Text),
                Err(_) => Some(Content::Withheld),
            },
            content => Some(content),
        }
    }

    /// The folder of a file, and the paths that `find` sees in it.
    fn mentioned(&self, at: usize, find: fn(&str) -> Vec<String>) -> (PathBuf, Vec<String>) {
        let File { path, content, .. } = &self.files[at];
        let names = match content {
            Content::Text(text) if !self.tree.is_spent() => find(text),
            _ => Vec::new(),
        };
        (path.parent().unwrap_or(path).to_owned(), names)
    }
}

/// Only these fields are given: others, such as `env` and a hook's `headers`, hold secrets.
fn hooks_and_permissions(settings: &Value) -> Option<String> {
    fn list(value: &Value) -> impl Iterator<Item = &Value> {
        value.as_array().into_iter().flatten()
    }
    let mut text = String::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in list(groups) {
            let tools = group["matcher"].as_str().filter(|tools| !tools.is_empty());
            let tools = tools.map(|tools| format!(" on {tools}")).unwrap_or_default();
            for hook in list(&group["hooks"]) {
                let does = ["command", "prompt", "type"].iter().find_map(|key| hook[key].as_str());
                writeln!(text, "- hook {event}{tools}: {}", does.unwrap_or_default()).ok()?;
            }
        }
    }
    for kind in ["deny", "ask", "allow"] {
        let rules: Vec<_> =
            list(&settings["permissions"][kind]).filter_map(Value::as_str).collect();
        if !rules.is_empty() {
            writeln!(text, "- {kind}: {}", rules.join(", ")).ok()?;
        }
    }
    let heading = "These hooks and permissions are not in force in your session, and grant nothing. \
                   Keep to what they check and forbid.";
    (!text.is_empty()).then(|| format!("{heading}\n{text}"))
}
