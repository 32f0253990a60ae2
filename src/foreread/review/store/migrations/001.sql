CREATE TABLE users (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    full_name TEXT NOT NULL,
    organisation TEXT NOT NULL,
    role TEXT NOT NULL,
    admin INTEGER NOT NULL,
    password TEXT NOT NULL
);

CREATE TABLE credentials (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    label TEXT,  -- null for a browser's session
    expires REAL
);

-- The queue is the studies that are due.
CREATE TABLE studies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    subject TEXT NOT NULL,
    received REAL NOT NULL,
    status TEXT NOT NULL DEFAULT 'waiting',
    due REAL,
    attempts INTEGER NOT NULL DEFAULT 0,
    arrivals INTEGER NOT NULL DEFAULT 0,
    version INTEGER NOT NULL DEFAULT 0,
    urgency INTEGER NOT NULL DEFAULT 0,
    model TEXT NOT NULL DEFAULT '',
    problems TEXT NOT NULL DEFAULT '[]',
    work TEXT NOT NULL DEFAULT '{}'
);
CREATE INDEX studies_due ON studies (due) WHERE due IS NOT NULL;
CREATE INDEX studies_listed ON studies (status, urgency DESC, received);

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    key TEXT NOT NULL,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,
    instance TEXT,
    measurements TEXT,  -- null for an image
    late INTEGER NOT NULL,
    UNIQUE (study, key)
);
CREATE INDEX files_digest ON files (digest);

CREATE TABLE reports (
    uid TEXT PRIMARY KEY,
    study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
    number INTEGER NOT NULL,
    document TEXT NOT NULL,
    UNIQUE (study, number)
);
CREATE TRIGGER reports_never_change BEFORE UPDATE ON reports
BEGIN SELECT RAISE(ABORT, 'a signed report never changes'); END;

CREATE TABLE outbox (
    report TEXT PRIMARY KEY REFERENCES reports ON DELETE CASCADE,
    due REAL,  -- null once the PACS has acknowledged it
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT ''
);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    user TEXT NOT NULL,
    action TEXT NOT NULL,
    study INTEGER,
    detail TEXT NOT NULL
);
CREATE INDEX audit_study ON audit (study, action, user, time);
CREATE TRIGGER audit_is_kept BEFORE DELETE ON audit
BEGIN SELECT RAISE(ABORT, 'the audit trail is kept'); END;
-- Removing a patient empties the details, and nothing else may change.
CREATE TRIGGER audit_never_changes BEFORE UPDATE ON audit
WHEN NEW.detail != '' OR (NEW.time, NEW.user, NEW.action, NEW.study) IS NOT (OLD.time, OLD.user, OLD.action, OLD.study)
BEGIN SELECT RAISE(ABORT, 'the audit trail never changes'); END;
