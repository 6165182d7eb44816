CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    used INTEGER NOT NULL,
    warm INTEGER NOT NULL DEFAULT 0,
    active INTEGER NOT NULL DEFAULT 0,
    reverted INTEGER NOT NULL DEFAULT 0,
    restored INTEGER NOT NULL DEFAULT 0,
    superseded INTEGER NOT NULL DEFAULT 0,
    dropped INTEGER NOT NULL DEFAULT 0,
    uncertain INTEGER NOT NULL,
    agent TEXT,
    session TEXT,
    model TEXT,
    key TEXT UNIQUE,
    instructions TEXT NOT NULL
);
CREATE TABLE transcripts (
    revision INTEGER PRIMARY KEY REFERENCES revisions ON DELETE CASCADE,
    response TEXT NOT NULL,
    conversation TEXT
);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    revision INTEGER NOT NULL REFERENCES revisions ON DELETE CASCADE,
    time INTEGER NOT NULL,
    status INTEGER NOT NULL,
    path BLOB NOT NULL,
    before BLOB NOT NULL,
    after BLOB NOT NULL,
    private INTEGER NOT NULL,
    head TEXT,
    new_folders INTEGER NOT NULL,
    description TEXT NOT NULL,
    note TEXT,
    prompt TEXT,
    message TEXT,
    model TEXT
);
CREATE INDEX changes_by_revision ON changes (revision);
CREATE INDEX changes_by_path ON changes (path);

-- The modes of folders that shut others out, so that one comes back as closed as it was.
CREATE TABLE closed_folders (path BLOB PRIMARY KEY, mode INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE blobs (id INTEGER PRIMARY KEY, hash BLOB UNIQUE, size INTEGER NOT NULL);
CREATE TABLE chunks (
    blob INTEGER NOT NULL REFERENCES blobs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (blob, position)
);

-- An operation and its steps are the write-ahead log of an undo while `pending`, and its audit record after.
CREATE TABLE operations (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    pending INTEGER NOT NULL,
    effective INTEGER NOT NULL,
    action TEXT NOT NULL,
    revision INTEGER NOT NULL,
    head TEXT,
    scratch TEXT NOT NULL,
    caller TEXT NOT NULL,
    backtrace TEXT NOT NULL
);
CREATE INDEX operations_pending ON operations (id) WHERE pending;
CREATE TABLE steps (
    id INTEGER PRIMARY KEY,
    operation INTEGER NOT NULL REFERENCES operations ON DELETE CASCADE,
    path BLOB NOT NULL,
    found BLOB,
    wanted BLOB,
    new_folders INTEGER NOT NULL,
    changes TEXT NOT NULL,
    outcome TEXT NOT NULL
);
CREATE INDEX steps_by_operation ON steps (operation);
CREATE INDEX steps_by_path ON steps (path);

-- Other modules' tables, and which of their columns keep content from being collected.
CREATE TABLE extensions (name TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE pins (holder TEXT NOT NULL, field TEXT NOT NULL, PRIMARY KEY (holder, field)) WITHOUT ROWID;
INSERT INTO pins VALUES ('changes', 'before'), ('changes', 'after'), ('steps', 'found'), ('steps', 'wanted');

CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
