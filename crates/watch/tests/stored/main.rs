//! `v1/` is the state that watchers of the first format left for a tree at `/hive`, three of them
//! killed: during a request, during a swap, and before a write in place. It must always open.

use std::fs;
use std::path::Path;
use std::sync::mpsc::channel;

use watch::{Hold, Mode, Options, Outcome, Reply, Request, Status, Watcher, history, survey};

const TREE: [(&str, &str); 7] = [
    ("asked.py", "x = 1\n"),
    ("failed.py", "# hopeless ai!\n"),
    ("held.py", "# theirs ai!\n# released ai!\n"),
    // Half of the write in place.
    ("link/a.py", "z = 3\n\n\n\n\n\n\n\ned ai!\n"),
    ("run/a.py", "# running ai!\n# queued ai!\n# AI: a note\n"),
    ("swap/a.py", "y = 2  # swapped ai!\n"),
    ("swap/.beewatch-68be99f0~", "y = 2\n"),
];

fn write(path: &Path, text: &str) {
    let folder = path.parent().expect("a folder");
    fs::create_dir_all(folder).and_then(|()| fs::write(path, text)).expect("a new file");
}

/// Copies the state, as if its tree had been at `root`.
fn move_in(root: &Path, state: &Path) {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/v1");
    let moved = |path: &Path| {
        let text = fs::read_to_string(path).expect("a fixture");
        text.replace("\"/hive/", &format!("\"{}/", root.display()))
    };
    write(&state.join("log.jsonl"), &moved(&stored.join("log.jsonl")));
    for folder in ["ledger", "releases"] {
        for entry in stored.join(folder).read_dir().expect("a folder").flatten() {
            let text = moved(&entry.path());
            let file = text.split('"').nth(5).expect("the source file");
            let name = Path::new(&blake3::hash(file.as_bytes()).to_hex()[..32])
                .with_extension(entry.path().extension().unwrap_or_default());
            write(&state.join(folder).join(name), &text);
        }
    }
}

#[test]
fn the_first_format_is_listed_and_taken_up() {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().canonicalize().unwrap().join("hive");
    let mut options = Options::new(&root, dir.path().join("state"));
    options.mode = Mode::Once;
    TREE.iter().for_each(|(file, text)| write(&root.join(file), text));
    move_in(&root, &options.state);

    let listed = survey(&options).unwrap().markers;
    assert_eq!(
        listed.iter().map(|it| (&*it.marker.text, it.status.clone())).collect::<Vec<_>>(),
        [
            ("hopeless", Status::Failed),
            ("theirs", Status::Held(Hold::FromGit)),
            ("released", Status::Waiting),
            ("running", Status::Running),
            ("queued", Status::Waiting),
            ("swapped", Status::Done),
        ]
    );

    let (sender, requests) = channel();
    let handler = move |request: &Request| {
        sender.send(request.clone()).unwrap();
        Reply::new(Outcome::Done, "")
    };
    Watcher::start(options.clone(), handler, drop).unwrap().wait().unwrap();
    let requests: Vec<Request> = requests.iter().collect();
    assert_eq!(requests[0].notes[0].text, "a note");
    let mut ran: Vec<_> = requests.iter().map(|request| &request.marker.text).collect();
    ran.sort();
    assert_eq!(ran, ["queued", "released"]);
    let files = ["held.py", "link/a.py", "run/a.py", "swap/a.py"];
    assert_eq!(
        files.map(|file| fs::read_to_string(root.join(file)).unwrap()),
        ["# theirs ai!\n", "z = 3\n", "# running ai!\n", "y = 2\n"]
    );
    assert_eq!(root.join("swap").read_dir().unwrap().count(), 1);

    let log = history(&root, &options.state).unwrap();
    let reply = |text: &str| &log.iter().find(|record| record.text == text).unwrap().reply;
    assert_eq!(*reply("why one"), Reply::new(Outcome::Done, "It is a count."));
    assert_eq!(reply("hopeless").outcome, Outcome::Failed);
    assert_eq!(reply("running").outcome, Outcome::Interrupted);
    assert_eq!(log.len(), 7);
}
