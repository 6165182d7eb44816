//! Lets one session at a time load models on the machine's model server.

use super::invocation::Invocation;
use super::{Callback, on_line};
use crate::hook::{Decision, Policy, ToolCall, Verdict};
use crate::lease::Lease;
use crate::shell::{Command, Line, Word, listed, quote};

/// The paths that load a model or generate with one, after `/api`, `/v1` and their kin.
const LOADING: &str = "generate chat embed embeddings pull push create copy load completions \
    responses messages reranking rerank audio images";

/// The options of curl whose value is text to send, which may mention any address.
const CURL_TEXTS: &str = "-d --data --data-raw --data-binary --data-urlencode --json -F --form -H \
    --header -e --referer -o --output -w --write-out";
const OTHER_TEXTS: &str = "--post-data --body-data --header --referer --raw -O -o --output";

/// Refuses commands that load a model, unless the session holds the lease [`Self::RESOURCE`].
pub struct ModelServer {
    /// Called only for a line that runs a model client, an HTTP client or `agentlab`.
    pub servers: Callback<Servers>,
    /// Called only for a line that may load a model.
    pub leases: Callback<Vec<Lease>>,
}

/// The machine's model servers. Each is known by its port, whatever a command calls the host.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Servers {
    /// The port of ollama's API. Without one, ollama is not guarded.
    pub ollama: Option<u16>,
    /// The same for Lemonade Server.
    pub lemonade: Option<u16>,
    /// The subcommands of `agentlab` that run turns on these models.
    pub lab_tests: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loads {
    No,
    Maybe,
    Yes,
}

impl ModelServer {
    /// The name of the lease.
    pub const RESOURCE: &str = "model-server";

    fn verdict(&self, call: &ToolCall, line: &Line) -> Verdict {
        let is_client = |command: &&Command| {
            let clients = "ollama lemonade lemonade-server agentlab curl wget http https xh";
            listed(clients, &command.program)
        };
        if !line.commands.iter().any(|command| is_client(&command)) {
            return Verdict::Pass;
        }
        let servers = (self.servers)();
        let worst = |commands: &[Command]| {
            let loads = commands.iter().filter(is_client).map(|command| servers.loads(command));
            loads.max().unwrap_or(Loads::No)
        };
        let loads = worst(&line.commands);
        if loads == Loads::No {
            return Verdict::Pass;
        }
        let is_live = |lease: &Lease| lease.resource == Self::RESOURCE && !lease.has_lapsed();
        let session = match &*call.session {
            "" => String::new(),
            session => format!(" --session {}", quote(session)),
        };
        let take = format!("`beekeeper lease take {}{session} --purpose WHY`", Self::RESOURCE);
        let taken_at = line.commands.iter().position(takes_lease);
        let next = match (self.leases)().into_iter().find(is_live) {
            Some(lease) if lease.session == call.session => return Verdict::Pass,
            Some(lease) => format!("{lease}. Do other work, and try {take} later."),
            None if taken_at.is_some_and(|at| worst(&line.commands[..at]) == Loads::No) => {
                return Verdict::Pass;
            }
            None => format!(
                "It is free: run {take}, and `beekeeper lease release {}{session}` when you are done.",
                Self::RESOURCE
            ),
        };
        match loads {
            Loads::Yes => Verdict::Refuse(format!(
                "Loading a model on this machine's model server needs its lease. {next}"
            )),
            _ => Verdict::Ask(format!(
                "Part of this command is decided only when it runs, and it may load a model on this \
                 machine's model server. Write it out in full, or take the server's lease. {next}"
            )),
        }
    }
}

impl Policy for ModelServer {
    fn judge(&self, call: &ToolCall, line: Option<&Line>) -> Decision {
        on_line(line, |line| self.verdict(call, line))
    }
}

impl Servers {
    /// The port that an address such as `http://localhost:11434/api` names, if it names one.
    pub fn port(address: &str) -> Option<u16> {
        split(address).0.rsplit_once(':')?.1.parse().ok()
    }

    fn loads(&self, command: &Command) -> Loads {
        let valued = match &*command.program {
            "curl" => CURL_TEXTS,
            "wget" | "http" | "https" | "xh" => OTHER_TEXTS,
            _ => "--host --port --api-key --config",
        };
        let call = Invocation::new(command.arguments(), valued);
        let verb = |is_loading: &dyn Fn(&str) -> bool| match call.operands.first() {
            Some(Word::Known(verb)) if is_loading(verb) => Loads::Yes,
            Some(Word::Unknown(_)) => Loads::Maybe,
            _ => Loads::No,
        };
        match &*command.program {
            _ if call.has("--help") => Loads::No,
            "curl" | "wget" | "http" | "https" | "xh" => {
                let addresses = call.operands.iter().copied().chain(call.value("--url"));
                addresses.map(|address| self.request(address)).max().unwrap_or(Loads::No)
            }
            _ if call.wants_help() => Loads::No,
            "ollama" if self.ollama.is_some() && !self.is_elsewhere(command) => {
                verb(&|verb| listed("run pull create push cp", verb))
            }
            "lemonade" | "lemonade-server" if self.lemonade.is_some() => {
                verb(&|verb| listed("run launch chat load pull bench", verb))
            }
            "agentlab" if !self.lab_tests.is_empty() => {
                verb(&|verb| self.lab_tests.iter().any(|test| test == verb))
            }
            _ => Loads::No,
        }
    }

    /// Whether the line points ollama's client at another port.
    fn is_elsewhere(&self, command: &Command) -> bool {
        let host = command.exported("OLLAMA_HOST").and_then(Word::known);
        host.and_then(Self::port).is_some_and(|port| Some(port) != self.ollama)
    }

    fn request(&self, address: &Word) -> Loads {
        let (host, path) = split(address.text());
        let is_open = |text: &str| address.known().is_none() && text.contains(['$', '{']);
        let route = path.split('/').find(|part| !part.is_empty() && !listed("api v0 v1", part));
        let route = route.unwrap_or_default();
        let ours = [self.ollama, self.lemonade];
        let by_host = match Self::port(address.text()) {
            Some(port) if ours.contains(&Some(port)) => Loads::Yes,
            // `$BASE/api/chat`, but not `$URL` or `https://$HOST/chat`.
            None if is_open(host) && ours != [None; 2] && listed(LOADING, route) => {
                if path.starts_with(route) { Loads::No } else { Loads::Maybe }
            }
            _ => Loads::No,
        };
        by_host.min(match route {
            _ if listed(LOADING, route) => Loads::Yes,
            _ if is_open(route) => Loads::Maybe,
            _ => Loads::No,
        })
    }
}

/// The host with its port, and the path without its first slash or its query.
fn split(address: &str) -> (&str, &str) {
    let address = address.split(['?', '#']).next().unwrap_or_default();
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    rest.split_once('/').unwrap_or((rest, ""))
}

fn takes_lease(command: &Command) -> bool {
    command.program == "beekeeper" && {
        let call = Invocation::new(command.arguments(), "-C --session --purpose --pid");
        call.is("lease take") && call.operand(2) == ModelServer::RESOURCE
    }
}
