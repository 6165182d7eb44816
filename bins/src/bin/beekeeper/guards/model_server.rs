//! `[model-server]`.

use guard::hook::Policy;
use guard::policy::{ModelServer, Servers};
use serde::Deserialize;

use crate::config::Config;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    url: Port,
    lemonade_url: Port,
    lab_tests: Vec<String>,
}

/// The port of a URL. An empty URL has none.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
struct Port(Option<u16>);

impl TryFrom<String> for Port {
    type Error = &'static str;

    fn try_from(url: String) -> Result<Self, Self::Error> {
        match Servers::port(url.trim()) {
            None if !url.is_empty() => Err("the URL needs a port, as in http://localhost:11434"),
            port => Ok(Self(port)),
        }
    }
}

pub fn policy(config: &Config) -> Option<Box<dyn Policy>> {
    let Settings { url: Port(ollama), lemonade_url: Port(lemonade), lab_tests } =
        &config.model_server;
    ollama.or(*lemonade)?;
    let servers = Servers { ollama: *ollama, lemonade: *lemonade, lab_tests: lab_tests.clone() };
    Some(Box::new(ModelServer {
        servers: Box::new(move || servers.clone()),
        leases: Box::new(crate::lease::readable),
    }))
}

pub fn describe(Config { model_server: settings, .. }: &Config) -> String {
    let servers = [("ollama", settings.url.0), ("Lemonade", settings.lemonade_url.0)];
    let named =
        servers.iter().filter_map(|(name, port)| Some(format!("{name} on port {}", (*port)?)));
    match named.collect::<Vec<_>>().join(" or ") {
        none if none.is_empty() => {
            "the config has no `url` or `lemonade-url` under [model-server]".into()
        }
        servers => format!("loading a model in {servers} needs the lease"),
    }
}
