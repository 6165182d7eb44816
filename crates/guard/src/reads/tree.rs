//! The only way to a repository's files. It keeps out secrets and all that lies outside.

use std::collections::HashSet;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::files;
use crate::shell::listed;

/// How many paths are looked at for one repository, which bounds the time.
const LOOK_UPS: usize = 2000;

const SECRET_NAMES: &str = ".git .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .ssh .gnupg .aws \
    .kube .docker settings.local.json";
const SECRET_STARTS: &str = ".env id_rsa id_dsa id_ecdsa id_ed25519";
const SECRET_ENDS: &str = ".local.md .env .pem .key .p8 .p12 .pfx .pkcs12 .ppk .jks .jceks \
    .keystore .kdbx .gpg .asc .age .tfvars .tfstate";
const SECRET_WORDS: &str = ".sops. secret credential password passwd token kubeconfig";

pub struct Tree<'a> {
    root: &'a Path,
    look_ups: usize,
}

/// What a file holds.
pub enum Content {
    Text(String),
    /// It is not shown, but may be named.
    Withheld,
}

impl<'a> Tree<'a> {
    /// `root` has no links in it.
    pub fn new(root: &'a Path) -> Self {
        Self { root, look_ups: LOOK_UPS }
    }

    /// Whether paths may have been passed over.
    pub fn is_spent(&self) -> bool {
        self.look_ups == 0
    }

    /// Where `path` leads, from the root, if that exists and may be read.
    pub fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        self.look_ups = self.look_ups.checked_sub(1)?;
        let real = self.root.join(path).canonicalize().ok()?;
        let inside = real.strip_prefix(self.root).ok()?;
        let named = path.strip_prefix(self.root).unwrap_or(path);
        (!is_secret(named) && !is_secret(inside)).then(|| inside.to_owned())
    }

    /// At most `limit` bytes of a [resolved](Self::resolve) path. `None` unless it is a file.
    pub fn read(&self, resolved: &Path, limit: usize) -> Option<Content> {
        let path = self.root.join(resolved);
        let metadata = path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
        let mut bytes = Vec::new();
        let read = || files::open(&path)?.take(limit as u64).read_to_end(&mut bytes);
        // The other name of a hard link may be a secret's, or outside.
        if metadata.nlink() > 1 || { read }().is_err() || bytes.contains(&0) {
            return Some(Content::Withheld);
        }
        let text = String::from_utf8_lossy(&bytes);
        if text.contains("PRIVATE KEY-----") {
            return None;
        }
        Some(Content::Text(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
    }

    /// The Markdown files at any depth under `dir`, by name.
    pub fn markdown_under(&mut self, dir: &Path) -> Vec<PathBuf> {
        let (mut found, mut entered) = (Vec::new(), HashSet::new());
        let mut pending = vec![dir.to_owned()];
        while let Some(path) = pending.pop() {
            let Some(real) = self.resolve(&path).map(|real| self.root.join(real)) else { continue };
            if !real.is_dir() {
                let is_markdown = path.extension().is_some_and(|e| e.eq_ignore_ascii_case("md"));
                found.extend(is_markdown.then_some(path));
            } else if entered.insert(real.clone()) {
                let entries = real.read_dir().into_iter().flatten().flatten().take(LOOK_UPS);
                let mut paths: Vec<_> = entries.map(|entry| path.join(entry.file_name())).collect();
                paths.sort();
                pending.extend(paths.into_iter().rev());
            }
        }
        found
    }
}

fn is_secret(path: &Path) -> bool {
    path.iter().any(|part| {
        let name = part.to_string_lossy().to_lowercase();
        listed(SECRET_NAMES, &name)
            || SECRET_STARTS.split(' ').any(|start| name.starts_with(start))
            || SECRET_ENDS.split(' ').any(|end| name.ends_with(end))
            || SECRET_WORDS.split(' ').any(|word| name.contains(word))
    })
}
