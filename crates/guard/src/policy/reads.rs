//! A session's first write in another repository brings that repository's instructions.

use std::path::{Path, PathBuf};

use crate::hook::{Decision, Policy, ToolCall};
use crate::reads::{BUDGET, mandatory_reads, repo_root};
use crate::shell::{self, Argument, Command, Line, Word};

/// Adds a repository's instructions to the first edit or `git commit` of a session there.
///
/// Put it last among the policies, so that a refused call does not count as the first.
pub struct Reads<F> {
    /// The session's own project, whose instructions the agent has. `None` takes the call's folder.
    pub project: Option<PathBuf>,
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    /// Tells whether this is the session's first write in the repository, and records it, as
    /// [`Marker::first`](crate::reads::Marker::first) does.
    /// It is called only for a write in another repository.
    pub first: F,
}

impl<F: Fn(&str, &Path) -> bool> Policy for Reads<F> {
    fn judge(&self, call: &ToolCall, line: Option<&Line>) -> Decision {
        let commands = line.into_iter().flat_map(|line| &line.commands);
        let commits = commands.filter_map(|command| self.commits_in(command, &call.cwd));
        let written = call.edits.iter().cloned().chain(commits).filter(|path| path.is_absolute());
        let mut repos: Vec<_> = written.filter_map(|path| repo_root(&path)).collect();
        if repos.is_empty() {
            return Decision::default();
        }
        repos.sort();
        repos.dedup();
        let own = repo_root(self.project.as_ref().unwrap_or(&call.cwd));
        repos.retain(|repo| Some(repo) != own.as_ref() && (self.first)(&call.session, repo));
        let texts = repos.iter().filter_map(|repo| mandatory_reads(repo, BUDGET));
        Decision { context: texts.reduce(|all, text| all + "\n" + &text), ..Decision::default() }
    }
}

impl<F> Reads<F> {
    /// Where the command commits, if it does and the place is known.
    fn commits_in(&self, command: &Command, cwd: &Path) -> Option<PathBuf> {
        (command.program == "git").then_some(())?;
        let mut dir = command.dir.as_ref().map_or(Some(cwd.into()), |dir| self.join(cwd, dir))?;
        let chosen = |name| command.variable(name)?.value().cloned();
        let (mut work_tree, mut git_dir) = (chosen("GIT_WORK_TREE"), chosen("GIT_DIR"));
        let valued = "-C -c --git-dir --work-tree --namespace --config-env";
        for argument in shell::arguments(command.arguments(), valued) {
            match argument {
                Argument::Option { name: "-C", value, .. } => dir = self.join(&dir, &value?)?,
                Argument::Option { name: "--work-tree", value, .. } => work_tree = value,
                Argument::Option { name: "--git-dir", value, .. } => git_dir = value,
                Argument::Operand(_, verb) if verb.known() == Some("commit") => {
                    let top = work_tree.or(git_dir);
                    return top.map_or(Some(dir.clone()), |top| self.join(&dir, &top));
                }
                Argument::Operand(..) => return None,
                _ => {}
            }
        }
        None
    }

    fn join(&self, dir: &Path, word: &Word) -> Option<PathBuf> {
        let path = Path::new(word.text());
        match ["~", "$HOME", "${HOME}"].iter().find_map(|home| path.strip_prefix(home).ok()) {
            Some(rest) if rest.to_str()?.contains(['$', '`']) => None,
            Some(rest) => Some(self.home.as_ref()?.join(rest)),
            None => Some(dir.join(word.known()?)),
        }
    }
}
