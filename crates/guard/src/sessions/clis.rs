//! The record that each running Claude Code keeps of its session.

use std::io;
use std::path::PathBuf;

use serde::Deserialize;

use super::{DESKTOP, store};
use crate::os;

/// A running Claude Code.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cli {
    /// Its process.
    pub pid: i32,
    /// Its session now. `/clear` and `/resume` change that.
    pub session_id: Option<String>,
    /// The desktop session for which it runs.
    pub host_session_id: Option<String>,
    /// The name by which other sessions reach it.
    pub name: Option<String>,
    messaging_socket_path: Option<String>,
    proc_start: Option<String>,
}

/// Claude Code's folder of such records: `~/.claude/sessions`.
#[derive(Clone, Debug)]
pub struct Clis {
    /// The folder.
    pub dir: PathBuf,
}

impl Clis {
    /// One result for each record whose process runs. A killed CLI leaves its record behind.
    pub fn running(&self) -> io::Result<Vec<io::Result<Cli>>> {
        let read = |path: PathBuf| {
            let pid = path.file_stem()?.to_str()?.parse().ok()?;
            let process = os::process(pid).filter(|process| !process.dead)?;
            // On macOS the start is a date, which leaves only the pid to go by.
            let start = |cli: &Cli| cli.proc_start.as_ref()?.parse::<u64>().ok();
            let is_same = |cli: &Cli| start(cli).is_none_or(|start| start == process.started);
            store::read_foreign(&path).map(|cli| cli.filter(is_same)).transpose()
        };
        Ok(store::list(&self.dir)?.into_iter().filter_map(read).collect())
    }

    /// The address of the CLI that runs a desktop session, for [`Messages`](crate::policy::Messages).
    pub fn address(&self, desktop: &str) -> io::Result<Option<String>> {
        let (mut clis, mut unread) = (Vec::new(), None);
        for cli in self.running()? {
            match cli {
                Ok(cli) => clis.push(cli),
                Err(error) => unread = Some(error),
            }
        }
        // The desktop app names a session that it imports after the CLI's own id.
        let imported = desktop.strip_prefix(DESKTOP);
        let runs_it = |cli: &&Cli| {
            cli.host_session_id.as_deref() == Some(desktop)
                || imported.is_some_and(|id| cli.session_id.as_deref() == Some(id))
        };
        let cli = match clis.iter().filter(runs_it).collect::<Vec<_>>()[..] {
            [] => return unread.map_or(Ok(None), Err),
            [cli] => cli,
            ref all => return Err(io::Error::other(format!("{} CLIs run it", all.len()))),
        };
        let is_unique = clis.iter().filter(|other| other.name == cli.name).count() == 1;
        let name = cli.name.clone().filter(|name| is_unique && !name.is_empty());
        let socket = || Some(format!("uds:{}", cli.messaging_socket_path.as_ref()?));
        let address = name.or_else(socket);
        address.map(Some).ok_or_else(|| io::Error::other("its CLI has no address of its own"))
    }
}
