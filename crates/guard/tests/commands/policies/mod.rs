//! The guards that judge shell lines, against tables of model-labelled lines.

mod kubeconfigs;

use std::fs;
use std::path::Path;

use guard::hook::{Hook, Policy, ToolCall, Verdict};
use guard::lease::Lease;
use guard::policy::{Kube, Labs, ModelServer, Servers};
use tempfile::TempDir;

fn verdict(hook: &Hook, cwd: &Path, line: &str) -> Verdict {
    hook.decide(&ToolCall { cwd: cwd.into(), session: "mine".into(), ..ToolCall::shell(line) })
        .verdict
}

fn hook(policy: impl Policy + 'static) -> Hook {
    Hook { policies: vec![Box::new(policy)], ..Hook::default() }
}

/// Each row of `table` is a verdict and a line.
#[track_caller]
fn check(policy: impl Policy + 'static, cwd: &Path, table: &str) {
    let hook = hook(policy);
    let rows = table.lines().map(str::trim).filter(|row| !row.is_empty() && !row.starts_with('#'));
    let wrong = rows.filter_map(|row| {
        let (expected, line) = row.split_once(' ').unwrap();
        match (expected, verdict(&hook, cwd, line.trim())) {
            ("pass", Verdict::Pass) | ("ask", Verdict::Ask(_)) | ("refuse", Verdict::Refuse(_)) => {
                None
            }
            (_, found) => Some(format!("{row}\n    {found:?}\n")),
        }
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

fn labs(running: &'static str) -> Labs {
    Labs {
        max: Box::new(|| 2),
        clusters: Box::new(|| Ok(running.split(' ').map(String::from).collect())),
        leases: Box::new(Vec::new),
    }
}

fn model_server(holder: Option<&'static str>) -> ModelServer {
    let lab_tests = vec!["models-test".into()];
    let servers = Servers { ollama: Some(11434), lemonade: Some(8000), lab_tests };
    let lease = |session| Lease::new(ModelServer::RESOURCE, "agent", session);
    ModelServer {
        servers: Box::new(move || servers.clone()),
        leases: Box::new(move || holder.map(lease).into_iter().collect()),
    }
}

/// A home with the kubeconfigs that `kube.txt` describes, in and above its folder `work`.
fn home() -> TempDir {
    let home = tempfile::tempdir().unwrap();
    let config = |current: &str, shared: &str| {
        format!(
            "current-context: {current}\ncontexts:\n\
             - {{name: dev, context: {{cluster: dev}}}}\n\
             - {{name: admin, context: {{cluster: eu.prod.example}}}}\n\
             - {{name: shared, context: {{cluster: {shared}}}}}\nclusters:\n\
             - {{name: dev, cluster: {{server: 'https://127.0.0.1:1'}}}}\n\
             - {{name: eu.prod.example, cluster: {{server: 'https://127.0.0.1:2'}}}}\n"
        )
    };
    for (name, text) in [
        (".kube/config", config("login-prod", "dev")),
        ("work/dev.yaml", config("dev", "dev")),
        ("work/prod.yaml", config("admin", "eu.prod.example")),
        ("work/bare.yaml", config("''", "dev")),
        ("work/broken.yaml", "contexts: [".into()),
    ] {
        let path = home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    std::os::unix::fs::symlink("../.kube/config", home.path().join("work/link")).unwrap();
    home
}

#[test]
fn kube_lines() {
    let home = home();
    check(Kube::new("prod", home.path()), &home.path().join("work"), include_str!("kube.txt"));
    check(Kube::new("", home.path()), home.path(), "pass kubectx dev; kubectl delete pod a");
}

#[test]
fn kube_follows_what_the_session_inherits() {
    let home = home();
    let mut kube = Kube::new("prod", home.path());
    kube.variables.insert("KUBECONFIG".into(), "dev.yaml".into());
    kube.variables.insert("HELM_KUBECONTEXT".into(), "admin".into());
    let table = "
        pass   kubectl delete pod a
        pass   kubectl config use-context admin
        pass   KUBECONFIG=$KUBECONFIG:prod.yaml kubectl delete pod a
        refuse KUBECONFIG=prod.yaml; kubectl delete pod a
        refuse env -i kubectl delete pod a
        refuse helm uninstall a";
    check(kube, &home.path().join("work"), table);
}

#[test]
fn a_kube_refusal_gives_a_command_that_passes() {
    let home = home();
    let hook = hook(Kube { context_hint: "dev".into(), ..Kube::new("prod", home.path()) });
    for (line, instead) in [
        ("kubectl --context=admin exec a -- ls 'b c'", "kubectl exec a --context dev -- ls 'b c'"),
        ("helm --kube-context admin uninstall a", "helm uninstall a --kube-context dev"),
        ("kubectl config use-context dev", "kubectl --context dev …"),
        (
            "kind export kubeconfig --kubeconfig ~/.kube/config",
            "KUBECONFIG=~/.kube/NAME.yaml kind export kubeconfig",
        ),
    ] {
        let Verdict::Refuse(reason) = verdict(&hook, home.path(), line) else { panic!("{line}") };
        assert!(reason.contains(&format!("`{instead}`")), "{reason}");
        assert_eq!(verdict(&hook, home.path(), instead), Verdict::Pass);
    }
}

#[test]
fn lab_lines() {
    check(labs("api web"), Path::new("/"), include_str!("labs.txt"));
    let table = "pass kind create cluster\nrefuse kind create cluster && agentlab up";
    check(labs("api"), Path::new("/"), table);
}

#[test]
fn model_server_lines() {
    check(model_server(None), Path::new("/"), include_str!("model_server.txt"));
    check(model_server(Some("mine")), Path::new("/"), "pass ollama run a\npass ollama $VERB a");
    let table = "refuse ollama run a\nrefuse beekeeper lease take model-server; ollama run a";
    check(model_server(Some("another")), Path::new("/"), table);
}

#[test]
fn nothing_is_looked_up_for_other_commands() {
    fn never<T>() -> Box<dyn Fn() -> T> {
        Box::new(|| panic!("a look-up"))
    }
    let table = "pass cargo test && kind get clusters; kind delete cluster";
    check(Labs { max: never(), clusters: never(), leases: never() }, Path::new("/"), table);
    check(ModelServer { servers: never(), leases: never() }, Path::new("/"), table);
    check(ModelServer { leases: never(), ..model_server(None) }, Path::new("/"), "pass ollama ps");
}

#[test]
fn a_line_that_was_not_read_is_put_to_the_person_once() {
    let line = "( ".repeat(100) + "ls" + &" )".repeat(100);
    let (table, root) = (format!("ask {line}"), Path::new("/"));
    check(Kube::new("prod", root), root, &table);
    check(labs("api"), root, &table);
    check(model_server(None), root, &table);
    let policies: Vec<Box<dyn Policy>> = vec![Box::new(labs("")), Box::new(model_server(None))];
    let both = Hook { policies, ..Hook::default() };
    assert_eq!(verdict(&both, root, &line), verdict(&hook(labs("")), root, &line));
}
