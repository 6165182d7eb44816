//! Which kubeconfigs a command uses, and what its line has done to them by then.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Kube, Kubeconfig};
use crate::shell::{Command, Word, listed};

/// How many are told apart for one file, since each write looks at all of them.
const MOST_SWITCHES: usize = 32;

/// Why something cannot be known before the line runs.
pub type Doubt = String;

pub struct Files<'a> {
    kube: &'a Kube,
    cwd: &'a Path,
    read: HashMap<Vec<PathBuf>, Result<Rc<Kubeconfig>, Doubt>>,
    /// The contexts that the line has switched files to, in order.
    switched: HashMap<PathBuf, Vec<Word>>,
    /// Files that the line has written, and with which program.
    rewritten: HashMap<PathBuf, String>,
}

impl<'a> Files<'a> {
    pub fn new(kube: &'a Kube, cwd: &'a Path) -> Self {
        let (read, switched, rewritten) = Default::default();
        Self { kube, cwd, read, switched, rewritten }
    }

    /// The files that `command` reads: the one that it names, else its list, else the machine's.
    pub fn of(&self, command: &Command, named: Option<&Word>) -> Result<Vec<PathBuf>, Doubt> {
        let unknown = |word: &Word| format!("its kubeconfig is {}", word.text());
        if let Some(named) = named {
            return Ok(vec![self.locate(command, named.known().ok_or_else(|| unknown(named))?)?]);
        }
        match command.exported("KUBECONFIG") {
            Some(list @ Word::Unknown(_)) => Err(unknown(list)),
            Some(Word::Known(list)) if !list.is_empty() => {
                let names = list.split(':').filter(|name| !name.is_empty());
                names.map(|name| self.locate(command, name)).collect()
            }
            _ => match command.exported("HOME") {
                Some(home @ Word::Unknown(_)) => Err(format!("its home is {}", home.text())),
                Some(Word::Known(home)) if self.kube.home != Path::new(home) => {
                    Ok(vec![self.locate(command, &format!("{home}/.kube/config"))?])
                }
                _ => Ok(vec![self.machine()]),
            },
        }
    }

    pub fn machine(&self) -> PathBuf {
        real(&self.kube.machine_kubeconfig)
    }

    fn locate(&self, command: &Command, name: &str) -> Result<PathBuf, Doubt> {
        let expand = |name: &str| match Path::new(name).strip_prefix("~") {
            Ok(rest) => self.kube.home.join(rest),
            Err(_) => PathBuf::from(name),
        };
        let path = expand(name);
        Ok(real(&match &command.dir {
            _ if path.is_absolute() => path,
            None => self.cwd.join(path),
            Some(Word::Known(dir)) => self.cwd.join(expand(dir)).join(path),
            Some(Word::Unknown(dir)) => return Err(format!("its kubeconfig is in {dir}")),
        }))
    }

    /// The files as they are on disk, merged.
    pub fn read(&mut self, paths: &[PathBuf]) -> Result<Rc<Kubeconfig>, Doubt> {
        if let Some((path, by)) = paths.iter().find_map(|path| self.rewritten.get_key_value(path)) {
            return Err(format!("{by} may change {} earlier in the line", path.display()));
        }
        let is_expected =
            |path: &PathBuf| self.switched.contains_key(path) || *path == self.machine();
        if let Some(first) = paths.first()
            && !paths.iter().any(|path| path.exists() || is_expected(path))
        {
            return Err(format!("its kubeconfig {} does not exist yet", first.display()));
        }
        let merge = || {
            let mut merged = Kubeconfig::default();
            for path in paths {
                let file = Kubeconfig::read(path);
                let file =
                    file.map_err(|why| format!("{} cannot be read: {why}", path.display()))?;
                merged.merge(file.unwrap_or_default());
            }
            Ok(Rc::new(merged))
        };
        self.read.entry(paths.to_vec()).or_insert_with(merge).clone()
    }

    /// The contexts that the line has switched these files to. The last is the likeliest.
    pub fn switches(&self, paths: &[PathBuf]) -> impl Iterator<Item = &Word> {
        paths.iter().rev().filter_map(|path| self.switched.get(path)).flatten()
    }

    pub fn note_switch(&mut self, path: PathBuf, context: Word) {
        let contexts = self.switched.entry(path).or_default();
        if contexts.len() == MOST_SWITCHES {
            *contexts = vec![Word::Unknown("one of many contexts".into())];
        }
        contexts.push(context);
    }

    pub fn note_rewrite(&mut self, paths: impl IntoIterator<Item = PathBuf>, by: &Command) {
        self.rewritten.extend(paths.into_iter().map(|path| (path, by.program.clone())));
    }

    /// Notes the files that a command writes, and tells whether the machine's is surely among them.
    pub fn note_writes(&mut self, command: &Command) -> bool {
        let locate = |word: &Word| self.locate(command, word.known()?).ok();
        let mut paths: Vec<_> = replaced(command).filter_map(locate).collect();
        let replaces_machine = !paths.is_empty() && paths.contains(&self.machine());
        // These two may as well only read it.
        let edited = command.arguments().last().filter(|_| listed("sed yq", &command.program));
        paths.extend(edited.and_then(locate));
        self.note_rewrite(paths, command);
        replaces_machine
    }
}

/// The files that a command writes by a redirection, or as `cp` and its kin do.
pub fn replaced(command: &Command) -> impl Iterator<Item = &Word> {
    let copies = listed("cp mv ln install tee scp rsync", &command.program);
    command.writes.iter().chain(command.arguments().last().filter(|_| copies))
}

/// One name for a file, whether it exists yet or not.
fn real(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.components().collect())
}
