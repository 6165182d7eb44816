//! What a command does to a cluster or to a kubeconfig.

use crate::policy::invocation::Invocation;
use crate::policy::labs::{KIND_VALUED, cluster_name};
use crate::shell::{Command, Word, listed};

/// The options of kubectl, helm and flux that take a value: the global ones, which may come before
/// the verb, and those whose value is free text.
const VALUED: &str = "--context --kube-context --cluster --kubeconfig --server --kube-apiserver -n \
    --namespace --user --username --password --token --as --as-group --as-uid --as-user-extra -v --v \
    --vmodule --cache-dir --kuberc --request-timeout --timeout --tls-server-name --profile \
    --profile-output --certificate-authority --client-certificate --client-key \
    --log-flush-frequency --kube-token --kube-as-user --kube-as-group --kube-ca-file \
    --kube-tls-server-name --kube-api-burst --kube-api-qps --burst-limit --qps --registry-config \
    --repository-cache --repository-config -f --filename -k --kustomize -l --selector -o --output -c \
    --container -p --patch --from-literal --set --set-string --description --values -s";

/// The verbs of kubectl that change no cluster. Any other may be a plugin that does.
const READS: &str = "get describe logs top explain events diff wait version api-resources \
    api-versions cluster-info port-forward proxy kustomize completion help options plugin kuberc \
    convert krew ns";
const GROUPS: &str = "config ctx rollout certificate auth apply";
const WRITES: &str = "create patch edit delete replace scale annotate label cordon uncordon drain \
    taint set expose autoscale run exec cp attach debug";

pub enum Action<'a> {
    /// Changes a cluster.
    Write(Write<'a>),
    /// Sets the current context of a kubeconfig: the one named, else the first in use.
    Switch { file: Option<Word>, context: Word },
    /// Adds a cluster to a kubeconfig, and switches to it.
    Login { file: Option<Word>, context: Word },
    /// Changes what a kubeconfig's names stand for.
    Redefine { file: Option<Word> },
    /// Switches in a way that cannot be followed.
    Switcher,
}

pub struct Write<'a> {
    pub tool: Tool,
    pub call: Invocation<'a>,
    /// False if the verb is decided when the line runs.
    pub is_sure: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Kubectl,
    Helm,
    Flux,
}

pub fn of(command: &Command) -> Option<Action<'_>> {
    let read =
        |valued| Some(Invocation::new(command.arguments(), valued)).filter(|c| !c.wants_help());
    let login = |file: Option<&Word>| Action::Login {
        file: file.cloned(),
        context: Word::Unknown("a new context".into()),
    };
    match &*command.program {
        "kubectl" | "kubecolor" | "k" => kubectl(read(VALUED)?),
        "kubectx" | "kubectl-ctx" => kubectx(&read("")?, 0),
        // In helm and flux `-s` takes no value.
        "helm" => helm(read(VALUED.trim_end_matches(" -s"))?),
        "flux" => flux(read(VALUED.trim_end_matches(" -s"))?),
        "kubie" => listed("ctx exec", read("")?.operand(0)).then_some(Action::Switcher),
        "kubeswitch" | "switcher" | "switch" | "kubectl-switch" => {
            let idle = "list-contexts ls lc history h version completion init help namespace ns";
            (!listed(idle, read("")?.operand(0))).then_some(Action::Switcher)
        }
        "kind" => {
            let call = read(KIND_VALUED)?;
            (call.is("create cluster") || call.is("export kubeconfig")).then(|| {
                let context = format!("kind-{}", cluster_name(command, &call).text());
                Action::Login {
                    file: call.value("--kubeconfig").cloned(),
                    context: Word::Known(context),
                }
            })
        }
        "tsh" if command.arguments().first()?.text() == "kubectl" => {
            kubectl(Invocation::new(&command.arguments()[1..], VALUED))
        }
        "tsh" => read("--proxy --user --auth -l --login -i --identity")?
            .is("kube login")
            .then(|| login(None)),
        "aws" => {
            let call = read("--region --profile --output --kubeconfig")?;
            let writes = call.is("eks update-kubeconfig") && !call.has("--dry-run");
            writes.then(|| login(call.value("--kubeconfig")))
        }
        "gcloud" => {
            let mut call = read("--project --account --configuration")?;
            call.operands.retain(|word| !listed("alpha beta", word.text()));
            call.is("container clusters get-credentials").then(|| login(None))
        }
        "az" => {
            let call = read("-f --file")?;
            call.is("aks get-credentials").then(|| login(call.value("-f --file")))
        }
        "kubectl-convert" | "kubectl-krew" | "kubectl-ns" => None,
        plugin if plugin.starts_with("kubectl-") => write(Tool::Kubectl, read(VALUED)?, true),
        _ => None,
    }
}

/// Where the verb is. Unknown words before one that is known are taken for options.
fn verb_position(call: &Invocation, is_verb: impl Fn(&str) -> bool) -> usize {
    let first_known = call.operands.iter().position(|word| word.known().is_some());
    first_known.filter(|&at| is_verb(call.operand(at))).unwrap_or(0)
}

fn kubectl(call: Invocation<'_>) -> Option<Action<'_>> {
    let at = verb_position(&call, |verb| [READS, GROUPS, WRITES].iter().any(|l| listed(l, verb)));
    let Word::Known(verb) = call.operands.get(at)? else {
        return write(Tool::Kubectl, call, false);
    };
    let is_read = match (&**verb, call.operand(at + 1)) {
        ("config", _) => return config(&call, at + 1),
        ("ctx", _) => return kubectx(&call, at + 1),
        ("switch", _) => return Some(Action::Switcher),
        ("rollout", verb) => matches!(verb, "status" | "history" | ""),
        ("auth", verb) => matches!(verb, "can-i" | "whoami" | ""),
        ("apply", verb) => verb == "view-last-applied",
        (verb, _) => listed(READS, verb) || call.has("--local"),
    };
    if is_read { None } else { write(Tool::Kubectl, call, true) }
}

fn config(call: &Invocation, at: usize) -> Option<Action<'static>> {
    let file = call.value("--kubeconfig").cloned();
    let operand = |index: usize| call.operands.get(at + index).copied().cloned();
    Some(match (call.operand(at), call.operand(at + 1)) {
        ("use-context" | "use", _) => Action::Switch { file, context: operand(1)? },
        ("set", "current-context") => {
            Action::Switch { file, context: operand(2).filter(|name| !name.text().is_empty())? }
        }
        ("set-context", _) if call.has("--current") => {
            Action::Switch { file, context: call.value("--cluster")?.clone() }
        }
        ("set-context", _) if call.value("--cluster").is_some() => Action::Redefine { file },
        ("set" | "set-cluster" | "rename-context", _) => Action::Redefine { file },
        _ => return None,
    })
}

/// Without a name it lists, and with `NEW=OLD` it renames.
fn kubectx(call: &Invocation, at: usize) -> Option<Action<'static>> {
    Some(match *call.operands.get(at)? {
        name if call.has("-d") || name.text().contains('=') => Action::Redefine { file: None },
        name if name.text() == "-" => {
            Action::Switch { file: None, context: Word::Unknown("the previous context".into()) }
        }
        name => Action::Switch { file: None, context: name.clone() },
    })
}

fn helm(mut call: Invocation<'_>) -> Option<Action<'_>> {
    // The secrets plugin passes its arguments on to helm.
    if call.is("secrets") {
        call.operands.remove(0);
    }
    let writes = "install upgrade uninstall delete del un rollback test";
    by_verb(Tool::Helm, call, writes, "list ls get status history template show diff repo lint")
}

fn flux(call: Invocation<'_>) -> Option<Action<'_>> {
    (!call.has("--export")).then_some(())?;
    let writes = "suspend resume reconcile create delete bootstrap install uninstall";
    by_verb(Tool::Flux, call, writes, "get logs events check diff export tree trace stats")
}

fn by_verb<'a>(tool: Tool, call: Invocation<'a>, writes: &str, reads: &str) -> Option<Action<'a>> {
    let at = verb_position(&call, |verb| listed(writes, verb) || listed(reads, verb));
    match call.operands.get(at)?.known() {
        Some(verb) if !listed(writes, verb) => None,
        verb => write(tool, call, verb.is_some()),
    }
}

fn write(tool: Tool, call: Invocation<'_>, is_sure: bool) -> Option<Action<'_>> {
    (!call.has("--dry-run")).then_some(Action::Write(Write { tool, call, is_sure }))
}
