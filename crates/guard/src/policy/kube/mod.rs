//! Keeps agents from writing to production, and from switching the context that sessions share.

mod action;
mod config;
mod files;
mod target;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use self::action::{Action, Tool, Write};
pub use self::config::Kubeconfig;
use self::files::Files;
use self::target::Target;
use super::invocation::Invocation;
use super::on_line;
use crate::hook::{Decision, Policy, ToolCall, Verdict};
use crate::run::one_line;
use crate::shell::{self, Command, Line, Word, listed, quote};

/// Refuses writes to production and switches of the machine's context. It reads kubeconfigs only
/// for a line that writes to a cluster.
#[derive(Clone, Debug)]
pub struct Kube {
    /// A context or cluster is production if this is a whole part of its name, split on `-._@/:`.
    /// While it is empty the guard is off.
    pub production: String,
    /// How a refusal writes another installation's context: `login.example.com-<installation>`.
    pub context_hint: String,
    /// What `~` and `$HOME` stand for.
    pub home: PathBuf,
    /// The kubeconfig that all sessions share.
    pub machine_kubeconfig: PathBuf,
    /// The values of [`Self::VARIABLES`] that the session's commands inherit.
    pub variables: BTreeMap<String, String>,
}

impl Kube {
    /// What divides a name into parts.
    pub const SEPARATORS: [char; 6] = ['-', '.', '_', '@', '/', ':'];

    /// The variables that choose a cluster.
    pub const VARIABLES: [&str; 3] = ["KUBECONFIG", "HELM_KUBECONTEXT", "HELM_KUBEAPISERVER"];

    /// For a user who sets none of those, and whose shared kubeconfig is `.kube/config` in `home`.
    pub fn new(production: impl Into<String>, home: &Path) -> Self {
        Self {
            production: production.into(),
            context_hint: "<context>".into(),
            home: home.to_owned(),
            machine_kubeconfig: home.join(".kube/config"),
            variables: BTreeMap::new(),
        }
    }

    /// The contexts of a kubeconfig that lead to production.
    pub fn production_contexts<'a>(&self, config: &'a Kubeconfig) -> Vec<&'a str> {
        let is_named = |name: &String| target::is_production(&self.production, name);
        let found =
            config.contexts.iter().filter(|(name, cluster)| is_named(name) || is_named(cluster));
        found.map(|(name, _)| &**name).collect()
    }

    fn verdict(&self, call: &ToolCall, line: &Line) -> Verdict {
        let is_named_alike =
            |word: &Word| Path::new(word.text()).file_name() == self.machine_kubeconfig.file_name();
        let matters =
            |c: &Command| action::of(c).is_some() || files::replaced(c).any(is_named_alike);
        if !line.commands.iter().any(matters) {
            return Verdict::Pass;
        }
        // Read again, so that `$HOME/dev.yaml` and `KUBECONFIG=$KUBECONFIG:x` are known.
        let places = [("HOME", &self.home), ("PWD", &call.cwd)];
        let places = places.iter().filter(|(_, path)| path.is_absolute());
        let places = places.filter_map(|(name, path)| Some((*name, path.to_str()?)));
        let inherited =
            self.variables.iter().map(|(name, value)| (&**name, &**value)).chain(places);
        let again = call.command.as_deref().map(|source| shell::parse_with(source, inherited));
        let line = again.as_ref().unwrap_or(line);

        let mut files = Files::new(self, &call.cwd);
        let mut verdict = super::unread(line);
        let mut after_script = false;
        for command in &line.commands {
            match self.command(command, &mut files, after_script) {
                refusal @ Verdict::Refuse(_) => return refusal,
                question if verdict == Verdict::Pass => verdict = question,
                _ => {}
            }
            if files.note_writes(command) && verdict == Verdict::Pass {
                verdict = Verdict::Ask(format!(
                    "`{}` would write {}, whose contexts all sessions on this machine share. Write \
                     a file of your own, and name it in KUBECONFIG.",
                    brief(command),
                    self.machine_kubeconfig.display()
                ));
            }
            after_script |= command.is_under(&["source", "."])
                || command.is_under(&["eval"]) && command.words[0].known().is_none();
        }
        verdict
    }

    fn command(&self, command: &Command, files: &mut Files, after_script: bool) -> Verdict {
        let (file, context, is_login) = match action::of(command) {
            None => return Verdict::Pass,
            Some(Action::Redefine { file }) => {
                files.note_rewrite(files.of(command, file.as_ref()).unwrap_or_default(), command);
                return Verdict::Pass;
            }
            Some(Action::Write(write)) => {
                let loaders =
                    |wrapper: &String| listed("direnv dotenv dotenvx env-cmd mise", wrapper);
                let after_script = after_script || command.wrappers.iter().any(loaders);
                let target =
                    Target { production: &self.production, command, write: &write, after_script };
                return self.write(&target, files);
            }
            Some(Action::Switcher) => return self.refuse_switch(&self.context_hint),
            Some(Action::Switch { file, context }) => (file, context, false),
            Some(Action::Login { file, context }) => (file, context, true),
        };
        let paths = match files.of(command, file.as_ref()) {
            Ok(paths) => paths,
            Err(doubt) => {
                return Verdict::Ask(format!(
                    "`{}` may switch the context that all sessions share: {doubt}. Write out the \
                     path of a kubeconfig of your own.",
                    brief(command)
                ));
            }
        };
        // Of a list, kubectl and kind write the first file that exists, else the last.
        match paths.iter().find(|path| path.exists()).or(paths.last()) {
            Some(path) if *path != files.machine() => files.note_switch(path.clone(), context),
            Some(_) if is_login => return self.refuse_login(command),
            Some(_) => {
                return self
                    .refuse_switch(&context.known().map_or(self.context_hint.clone(), quote));
            }
            None => {}
        }
        Verdict::Pass
    }

    fn write(&self, target: &Target, files: &mut Files) -> Verdict {
        let Target { command, write, .. } = target;
        let found = match target.in_production(files) {
            Ok(None) => return Verdict::Pass,
            found => found,
        };
        let (written, instead) = (brief(command), self.elsewhere(command, write));
        match found {
            Ok(Some(place)) if write.is_sure => Verdict::Refuse(format!(
                "`{written}` would write to production, through {place}. Change production through \
                 its reviewed deployment, or ask the person. Reads and dry runs pass.\n\
                 If you meant another cluster: {instead}"
            )),
            Err(doubt) => Verdict::Ask(format!(
                "`{written}` may write to production, since its target cannot be told: {doubt}.\n\
                 Write out its context and any kubeconfig, in a line of its own: {instead}"
            )),
            Ok(_) => Verdict::Ask(format!(
                "`{written}` goes to production, and its verb is decided only when it runs. Write \
                 the verb out: reads and dry runs pass."
            )),
        }
    }

    /// The same command, for another context.
    fn elsewhere(&self, command: &Command, write: &Write) -> String {
        let option = if write.tool == Tool::Helm { "--kube-context" } else { "--context" };
        let targets = "--context --kube-context --cluster --server --kube-apiserver";
        let start = command.words.len() - write.call.words.len();
        let kept: Vec<_> =
            command.words[..start].iter().chain(write.call.without(targets)).collect();
        // A plugin takes options only after its name, and `exec` only before `--`.
        let (own, passed_on) =
            kept.split_at(kept.iter().position(|w| w.text() == "--").unwrap_or(kept.len()));
        let line = format!("{} {option} {} {}", show(own), self.context_hint, show(passed_on));
        format!("`{}`", line.trim_end())
    }

    fn refuse_switch(&self, context: &str) -> Verdict {
        Verdict::Refuse(format!(
            "Do not switch the current context: all sessions on this machine share it. Name the \
             context on each command instead: `kubectl --context {context} …`, `helm \
             --kube-context {context} …` or `flux --context {context} …`."
        ))
    }

    fn refuse_login(&self, command: &Command) -> Verdict {
        let option = if command.program == "az" { " --file ~/.kube/NAME.yaml" } else { "" };
        let files = "--kubeconfig -f --file";
        let words: Vec<_> = Invocation::new(&command.words, files).without(files).collect();
        Verdict::Refuse(format!(
            "This would switch the current context of {}, which all sessions on this machine \
             share. Give it a file of its own, and use that for later commands too: \
             `KUBECONFIG=~/.kube/NAME.yaml {}{option}`",
            self.machine_kubeconfig.display(),
            show(&words),
        ))
    }
}

impl Policy for Kube {
    fn judge(&self, call: &ToolCall, line: Option<&Line>) -> Decision {
        on_line(line.filter(|_| !self.production.is_empty()), |line| self.verdict(call, line))
    }
}

fn show(words: &[&Word]) -> String {
    let word = |word: &&Word| word.known().map_or_else(|| word.text().to_owned(), quote);
    one_line(&words.iter().map(word).collect::<Vec<_>>().join(" "), 400)
}

fn brief(command: &Command) -> String {
    one_line(&show(&command.words.iter().collect::<Vec<_>>()), 100)
}
