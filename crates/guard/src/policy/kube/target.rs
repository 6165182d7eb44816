//! Where a write goes.

use super::Kube;
use super::action::{Tool, Write};
use super::files::{Doubt, Files};
use crate::shell::{Command, Word};

/// Parts of the name of a variable that is likely to hold options, and not an object's name.
const OPTION_HOLDERS: [&str; 8] = ["@", "$*", "ARG", "FLAG", "OPT", "CONTEXT", "CTX", "KUBE"];

/// One write, and what is known around it.
pub struct Target<'a> {
    pub production: &'a str,
    pub command: &'a Command,
    pub write: &'a Write<'a>,
    /// Whether a script that cannot be seen, such as a sourced one, may have set variables.
    pub after_script: bool,
}

impl Target<'_> {
    /// The production context or cluster that the write reaches, if it reaches one.
    pub fn in_production(&self, files: &mut Files) -> Result<Option<String>, Doubt> {
        let Write { tool, call, .. } = self.write;
        let variable = |name| self.command.exported(name).filter(|word| !word.text().is_empty());
        let (context, cluster, server) = match tool {
            Tool::Helm => (
                call.value("--kube-context").or(variable("HELM_KUBECONTEXT")),
                None,
                call.value("--kube-apiserver").or(variable("HELM_KUBEAPISERVER")),
            ),
            _ => (call.value("--context"), call.value("--cluster"), call.value("-s --server")),
        };
        let named = [("context", context), ("cluster", cluster), ("server", server)];
        let named = named.iter().filter_map(|&(kind, word)| Some((kind, word?)));
        if let Some(found) = named.clone().find_map(|(kind, word)| self.found(kind, word.known()?))
        {
            return Ok(Some(found));
        }
        if let Some((kind, word)) = named.clone().find(|(_, word)| word.known().is_none()) {
            return Err(format!("its {kind} is {}", word.text()));
        }

        let paths = files.of(self.command, call.value("--kubeconfig"))?;
        let config = files.read(&paths)?;
        let mut at_server = server.into_iter().flat_map(|server| config.clusters_at(server.text()));
        let through = |context: &str| {
            self.found("context", context)
                .or_else(|| self.found("cluster", config.cluster(context)?))
        };
        let mut doubt = self.hidden_options();
        let found = match (context, cluster) {
            (_, Some(_)) => None,
            (Some(context), None) => through(context.text()),
            (None, None) => {
                let stored = config.current_context.clone().map(Word::Known);
                let mut contexts: Vec<_> = stored.iter().chain(files.switches(&paths)).collect();
                let last = contexts.pop();
                if let Some(Word::Unknown(context)) = last {
                    return Err(format!("the line switches to {context} first"));
                }
                if contexts.iter().any(|c| c.known().is_none_or(|name| through(name).is_some())) {
                    doubt = Some("that depends on a switch of context earlier in the line".into());
                }
                if self.after_script && call.value("--kubeconfig").is_none() {
                    doubt = Some("a script that the line loads may set KUBECONFIG".into());
                }
                last.and_then(|context| through(context.text()))
            }
        };
        match found.or_else(|| at_server.find_map(|name| self.found("cluster", name))) {
            None => doubt.map_or(Ok(None), Err),
            found => Ok(found),
        }
    }

    fn found(&self, kind: &str, name: &str) -> Option<String> {
        is_production(self.production, name).then(|| format!("the {kind} {name}"))
    }

    /// An unknown word may be `--context`. Most are objects' names, so its own name or its place
    /// before the verb must suggest otherwise.
    fn hidden_options(&self) -> Option<Doubt> {
        let call = &self.write.call;
        let suggests = |word: &&Word| {
            let name = word.text().to_ascii_uppercase().replace("TARGET", "");
            let is_variable = word.known().is_none() && name.starts_with('$');
            is_variable && OPTION_HOLDERS.iter().any(|part| name.contains(part))
        };
        let leads = call.operands.first().copied().filter(|word| word.known().is_none());
        let word = leads.filter(|_| self.write.is_sure);
        let word = word.or_else(|| call.operands.iter().copied().find(suggests))?;
        Some(format!("{} may name another context", word.text()))
    }
}

/// Whether `production` is a whole part of `name`, or a run of whole parts.
pub fn is_production(production: &str, name: &str) -> bool {
    let parts = |text: &str| format!("-{}-", text.to_lowercase().replace(Kube::SEPARATORS, "-"));
    parts(name).contains(&parts(production))
}
