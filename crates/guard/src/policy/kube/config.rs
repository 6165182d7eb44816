//! Kubeconfig files, as kubectl reads them.

use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde_norway::{Deserializer, Value};

use crate::files;

const LARGEST: u64 = 32 << 20;

/// What decides where a command goes. Credentials are not kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kubeconfig {
    /// The context of a command that names none.
    pub current_context: Option<String>,
    /// Each context's name and cluster.
    pub(super) contexts: Vec<(String, String)>,
    /// Each cluster's name and server.
    clusters: Vec<(String, String)>,
}

impl Kubeconfig {
    /// Reads one file, in YAML or JSON. `None` means that there is no such file.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let file = match files::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        let metadata = file.metadata()?;
        if metadata.len() > LARGEST || !metadata.is_file() && path != "/dev/null" {
            return Err(io::Error::other("it is not a regular file of at most 32 MiB"));
        }
        let text = io::read_to_string(file.take(LARGEST))?;
        let text = without_certificates(text.trim_start_matches('\u{feff}'));
        Self::parse(&text).map(Some).map_err(io::Error::other)
    }

    fn parse(text: &str) -> Result<Self, serde_norway::Error> {
        // kubectl ignores the documents after the first.
        let first = Deserializer::from_str(text).next().map(Value::deserialize);
        let mut root = first.transpose()?.unwrap_or_default();
        root.apply_merge()?;
        if !root.is_mapping() && !root.is_null() {
            return Err(serde::de::Error::custom("it is not a kubeconfig"));
        }
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let pairs = |list: &str, body: &str, field: &str| {
            let entries = root[list].as_sequence().into_iter().flatten();
            entries.map(|entry| (text(&entry["name"]), text(&entry[body][field]))).collect()
        };
        Ok(Self {
            current_context: Some(text(&root["current-context"])).filter(|name| !name.is_empty()),
            contexts: pairs("contexts", "context", "cluster"),
            clusters: pairs("clusters", "cluster", "server"),
        })
    }

    /// Adds a later file of a list. The first file to set a value or define a name wins.
    pub fn merge(&mut self, later: Self) {
        self.current_context = self.current_context.take().or(later.current_context);
        self.contexts.extend(later.contexts);
        self.clusters.extend(later.clusters);
    }

    /// The cluster of a context.
    pub fn cluster(&self, context: &str) -> Option<&str> {
        self.contexts.iter().find(|(name, _)| name == context).map(|(_, cluster)| &**cluster)
    }

    /// The clusters that are reached at `server`.
    pub(super) fn clusters_at<'a>(&'a self, server: &'a str) -> impl Iterator<Item = &'a str> {
        let is_same = |other: &str| other.trim_end_matches('/') == server.trim_end_matches('/');
        self.clusters.iter().filter(move |(_, at)| is_same(at)).map(|(name, _)| &**name)
    }
}

/// Cuts the base64 after each `…-data:` to its first letters. It is nine tenths of a kubeconfig,
/// and the YAML parser is slow on it. No character of base64 is syntax there, and no line goes.
fn without_certificates(text: &str) -> String {
    const KEY: &str = "-data";
    const BLOCK: usize = 32;
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() | (*byte == b'+') | (*byte == b'/');
    let (mut short, mut from) = (String::new(), 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), KEY) {
        let Some(value) = text[at + KEY.len()..].trim_start_matches('"').strip_prefix(": ") else {
            continue;
        };
        let value = value.trim_start_matches(['"', '\'']);
        let start = text.len() - value.len();
        // Whole blocks, without a branch inside, are checked many bytes at a time.
        let blocks = value.as_bytes().as_chunks::<BLOCK>().0.iter();
        let count = blocks.take_while(|block| block.iter().fold(true, |all, b| all & is_base64(b)));
        if let count @ 4.. = count.count() {
            short += &text[from..start + 4];
            from = start + count * BLOCK;
        }
    }
    short + &text[from..]
}
