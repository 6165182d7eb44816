//! An agent that records its own edits, and takes them back without losing the user's.
//!
//! Run it with `cargo run -p zzz-history --example embed`.

use std::error::Error;
use std::fs;
use std::io::stdout;

use history::{NewChange, NewRevision, Request, RevisionId, Store, Style};

/// The agent's tool for writing a file. If the write fails, nothing is recorded.
fn write_file(
    store: &Store,
    revision: RevisionId,
    path: &str,
    text: &str,
) -> Result<(), Box<dyn Error>> {
    let head = store.head()?;
    store.write(|tx| {
        let before = tx.save(path)?;
        fs::write(store.workspace().join(path), text)?;
        let (after, description) = (tx.save(path)?, "write_file".to_owned());
        tx.add_change(
            revision,
            &NewChange {
                path: path.into(),
                before,
                after,
                head,
                description,
                ..NewChange::default()
            },
        )?;
        Ok(())
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let (state, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let notes = project.path().join("notes.txt");
    fs::write(&notes, "teh title\n\nbody\n")?;

    let store = Store::open(&state, &project)?;
    let request = NewRevision { instructions: "Fix the typo".into(), ..NewRevision::default() };
    let revision = store.write(|tx| tx.add_revision(&request))?;
    write_file(&store, revision, "notes.txt", "the title\n\nbody\n")?;
    for change in store.changes(revision)? {
        store.diff(&change.before, &change.after)?.write(&change.path, Style::Plain, stdout())?;
    }

    // The user carries on, so a plain undo is refused, and a merge takes out only the agent's line.
    fs::write(&notes, "the title\n\nbody\nthe user's line\n")?;
    for merge in [false, true] {
        for file in
            store.undo(&Request { merge, caller: "example".into(), ..Request::default() })?.files
        {
            println!("{}: {:?}", file.path.display(), file.outcome);
        }
    }
    print!("{}", fs::read_to_string(&notes)?);
    Ok(())
}
