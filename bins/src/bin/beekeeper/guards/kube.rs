//! `[kube]`.

use bee::{places, terminal};
use guard::hook::Policy;
use guard::policy::{Kube, Kubeconfig};
use serde::Deserialize;

use crate::config::Config;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    production: Name,
    context_hint: String,
}

/// A name that no context can have would leave production unguarded in silence.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
struct Name(String);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = text.trim().trim_matches(Kube::SEPARATORS);
        match name.chars().all(|c| c.is_ascii_alphanumeric() || Kube::SEPARATORS.contains(&c)) {
            true => Ok(Self(name.to_owned())),
            false => Err("give one name from production's contexts, in ASCII and with no wildcard"),
        }
    }
}

fn kube(Config { kube: settings, .. }: &Config) -> Option<Kube> {
    let production = Some(&settings.production.0).filter(|name| !name.is_empty())?;
    let mut kube = Kube::new(production, &std::env::home_dir().unwrap_or_default());
    if !settings.context_hint.trim().is_empty() {
        kube.context_hint.clone_from(&settings.context_hint);
    }
    let value = |name: &str| Some((name.into(), places::from_env(name)?.to_string_lossy().into()));
    kube.variables = Kube::VARIABLES.into_iter().filter_map(value).collect();
    Some(kube)
}

pub fn policy(config: &Config) -> Option<Box<dyn Policy>> {
    Some(Box::new(kube(config)?))
}

pub fn describe(config: &Config) -> String {
    let Some(kube) = kube(config) else {
        return "the config has no `production` under [kube]".into();
    };
    let Kube { production, machine_kubeconfig, .. } = &kube;
    // With a mistyped name the guard would be on, and guard nothing.
    let state = match Kubeconfig::read(machine_kubeconfig).map(Option::unwrap_or_default) {
        Ok(file) => {
            let current = file.current_context.as_ref();
            let current = current
                .map_or("no current context".into(), |name| format!("the current context {name}"));
            match &kube.production_contexts(&file)[..] {
                [] => format!("has {current}, and no context of production"),
                all => format!(
                    "has {current}; production is {}",
                    terminal::one_line(&all.join(", "), 200)
                ),
            }
        }
        Err(error) => format!("cannot be read: {error}"),
    };
    format!("writes to {production} are refused; {} {state}", machine_kubeconfig.display())
}
