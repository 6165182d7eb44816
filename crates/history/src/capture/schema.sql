-- The last snapshot: a row for each folder, so that a small change rewrites little.
CREATE TABLE capture_folders (prefix BLOB PRIMARY KEY, folder BLOB NOT NULL);
CREATE TABLE capture_copies (path BLOB PRIMARY KEY, pin BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE capture_checkouts (id INTEGER PRIMARY KEY CHECK (id = 1), checkouts BLOB NOT NULL);
-- Paths looked at singly since. These rows overrule the snapshot.
CREATE TABLE capture_glances (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path BLOB NOT NULL UNIQUE,
    item BLOB NOT NULL,
    pin BLOB
);
-- Differences seen while a call was open, which no call has claimed yet.
CREATE TABLE capture_journal (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    shift BLOB NOT NULL,
    before_pin BLOB,
    after_pin BLOB,
    doubted INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE capture_calls (key TEXT PRIMARY KEY, cursor INTEGER NOT NULL, call BLOB NOT NULL);
CREATE TABLE capture_turns (
    session TEXT PRIMARY KEY,
    revision_key TEXT NOT NULL,
    expires INTEGER NOT NULL,
    prompt TEXT NOT NULL
);
CREATE INDEX capture_turns_by_expiry ON capture_turns (expires);

INSERT INTO pins VALUES
    ('capture_copies', 'pin'),
    ('capture_glances', 'pin'),
    ('capture_journal', 'before_pin'),
    ('capture_journal', 'after_pin');
