-- Moments are milliseconds since 1970 (UTC), days are ISO dates.

CREATE TABLE sources (
    name    TEXT PRIMARY KEY,
    enabled INTEGER NOT NULL CHECK (enabled IN (0, 1))
) STRICT;

-- Past private pauses stay, so that a later scan skips what was said during them.
CREATE TABLE pauses (
    id         INTEGER PRIMARY KEY,
    private    INTEGER NOT NULL CHECK (private IN (0, 1)),
    started_at INTEGER NOT NULL,
    ended_at   INTEGER
) STRICT;
CREATE UNIQUE INDEX one_open_pause ON pauses (ended_at IS NULL) WHERE ended_at IS NULL;

CREATE TABLE projects (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    name   TEXT NOT NULL,
    folder TEXT NOT NULL
) STRICT;

-- The ways to know a project again: a remote, a git folder, a working folder.
CREATE TABLE project_keys (
    key        TEXT PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE
) STRICT;

-- A rule with neither a source nor a project is about everything.
CREATE TABLE rules (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    about      TEXT NOT NULL CHECK (about IN ('changes', 'attachments', 'sending')),
    action     TEXT NOT NULL CHECK (action IN ('ask', 'approve', 'ignore')),
    source     TEXT,
    project_id INTEGER REFERENCES projects ON DELETE CASCADE,
    CHECK (source IS NULL OR project_id IS NULL)
) STRICT;
CREATE UNIQUE INDEX one_rule_per_target ON rules (about, ifnull(source, ''), ifnull(project_id, 0));

-- A conversation that moves between projects is one row for each, so that none sees the other's words.
CREATE TABLE conversations (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    source      TEXT NOT NULL,
    external_id TEXT NOT NULL,
    title       TEXT NOT NULL DEFAULT '',  -- only if the source names it; never copied from a message
    project_id  INTEGER REFERENCES projects
) STRICT;
CREATE UNIQUE INDEX one_conversation_per_project ON conversations (external_id, source, ifnull(project_id, 0));

CREATE TABLE jobs (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    state           TEXT NOT NULL DEFAULT 'queued',
    said_at         INTEGER,  -- of its newest message
    attempts        INTEGER NOT NULL DEFAULT 0,
    retry_at        INTEGER,
    error_title     TEXT,
    error_action    TEXT,
    text_decided    INTEGER NOT NULL DEFAULT 0 CHECK (text_decided IN (0, 1)),  -- attachments may still wait
    CHECK (state IN ('queued', 'consent', 'learning', 'review', 'done', 'failed', 'rejected')),
    CHECK (state != 'failed' OR error_title IS NOT NULL),
    CHECK (state NOT IN ('done', 'rejected') OR text_decided)
) STRICT;
CREATE INDEX jobs_by_state ON jobs (state, said_at DESC, id);
CREATE INDEX jobs_by_conversation ON jobs (conversation_id);
CREATE INDEX jobs_in_trouble ON jobs (error_title) WHERE error_title IS NOT NULL;

-- A discarded job skips to `review`; `done` and `rejected` go back to it on undo.
CREATE TRIGGER job_transitions BEFORE UPDATE OF state ON jobs
WHEN old.state != new.state AND old.state || '>' || new.state NOT IN (
    'queued>consent', 'queued>learning', 'queued>review',
    'consent>queued', 'consent>review',
    'learning>queued', 'learning>review', 'learning>failed',
    'failed>queued', 'failed>review',
    'review>done', 'review>rejected',
    'done>review', 'rejected>review'
) BEGIN
    SELECT raise(ABORT, 'a job cannot make this transition');
END;

CREATE TABLE job_events (
    job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    state  TEXT NOT NULL,
    at     INTEGER NOT NULL DEFAULT (CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER))
) STRICT;
CREATE INDEX job_events_by_job ON job_events (job_id);
CREATE TRIGGER log_new_job AFTER INSERT ON jobs BEGIN
    INSERT INTO job_events (job_id, state) VALUES (new.id, new.state);
END;
CREATE TRIGGER log_job_transition AFTER UPDATE OF state ON jobs WHEN old.state != new.state BEGIN
    INSERT INTO job_events (job_id, state) VALUES (new.id, new.state);
END;

-- Erasing a message empties its text and keeps its fingerprint, so that it is not captured again.
CREATE TABLE messages (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    fingerprint     BLOB NOT NULL UNIQUE,
    conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
    role            TEXT NOT NULL CHECK (role IN ('user', 'assistant')),
    speaker         TEXT NOT NULL DEFAULT '',
    said_at         INTEGER,
    captured_at     INTEGER NOT NULL,
    job_id          INTEGER REFERENCES jobs,
    text            TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_conversation ON messages (conversation_id);
CREATE INDEX messages_by_job ON messages (job_id, conversation_id);

CREATE TABLE attachments (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    sha256     TEXT NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size       INTEGER NOT NULL CHECK (size BETWEEN 1 AND 104857600),
    state      TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'approved', 'rejected')),
    scope      TEXT NOT NULL CHECK (scope IN ('personal', 'project', 'private')),
    project_id INTEGER REFERENCES projects,
    said_at    INTEGER,
    CHECK ((scope = 'project') = (project_id IS NOT NULL))
) STRICT;
CREATE INDEX attachments_by_state ON attachments (state);

CREATE TABLE message_attachments (
    message_id    INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    attachment_id INTEGER NOT NULL REFERENCES attachments ON DELETE CASCADE,
    PRIMARY KEY (message_id, attachment_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX messages_by_attachment ON message_attachments (attachment_id);

-- A memory is current while nothing has replaced it. `id` is public and the same on any computer.
CREATE TABLE memories (
    number       INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT NOT NULL UNIQUE,
    key          TEXT NOT NULL,  -- Statement.key
    text         TEXT NOT NULL CHECK (text != ''),
    category     TEXT NOT NULL,
    subject      TEXT NOT NULL,
    subject_kind TEXT,
    topic        TEXT NOT NULL,
    slots        TEXT NOT NULL,  -- a JSON array
    starts_on    TEXT,
    ends_on      TEXT,
    scope        TEXT NOT NULL CHECK (scope IN ('personal', 'project', 'private')),
    project_id   INTEGER REFERENCES projects,
    said_at      INTEGER,  -- when it was last said
    kept_at      INTEGER NOT NULL,
    replaced_by  TEXT REFERENCES memories (id) DEFERRABLE INITIALLY DEFERRED CHECK (replaced_by != id),
    pinned       INTEGER NOT NULL DEFAULT 0 CHECK (pinned IN (0, 1)),
    CHECK ((scope = 'project') = (project_id IS NOT NULL))
) STRICT;
CREATE UNIQUE INDEX one_memory_per_statement ON memories (key, scope, ifnull(project_id, 0));
CREATE INDEX memories_by_successor ON memories (replaced_by) WHERE replaced_by IS NOT NULL;
CREATE INDEX memories_by_age ON memories (pinned DESC, said_at DESC, number DESC);

-- An index of memories.slots. Memories that share a `contest` replace one another.
CREATE TABLE memory_slots (
    contest   TEXT NOT NULL,
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (contest, memory_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX slots_by_memory ON memory_slots (memory_id);
CREATE TRIGGER index_slots AFTER INSERT ON memories BEGIN
    INSERT INTO memory_slots
    SELECT DISTINCT json_array(new.scope, new.project_id, lower(new.subject), value), new.id FROM json_each(new.slots);
END;
CREATE TRIGGER reindex_slots AFTER UPDATE OF slots, subject, scope, project_id ON memories BEGIN
    DELETE FROM memory_slots WHERE memory_id = new.id;
    INSERT INTO memory_slots
    SELECT DISTINCT json_array(new.scope, new.project_id, lower(new.subject), value), new.id FROM json_each(new.slots);
END;

-- `key` is the proposal as the curator made it, scope included, and survives edits and erasure:
-- it is how equal proposals merge, and why a rejected one never comes back.
CREATE TABLE changes (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    key          TEXT NOT NULL,
    kind         TEXT NOT NULL CHECK (kind IN ('keep', 'forget')),
    state        TEXT NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'approved', 'rejected')),
    text         TEXT NOT NULL,
    category     TEXT NOT NULL,
    subject      TEXT NOT NULL,
    subject_kind TEXT,
    topic        TEXT NOT NULL,
    slots        TEXT NOT NULL,  -- a JSON array
    starts_on    TEXT,
    ends_on      TEXT,
    scope        TEXT NOT NULL CHECK (scope IN ('personal', 'project', 'private')),
    project_id   INTEGER REFERENCES projects,
    target_id    TEXT REFERENCES memories (id) ON DELETE SET NULL,  -- the memory to forget
    memory_id    TEXT REFERENCES memories (id) ON DELETE CASCADE,   -- the memory that it became
    CHECK ((scope = 'project') = (project_id IS NOT NULL)),
    CHECK ((state = 'approved') = (memory_id IS NOT NULL))
) STRICT;
CREATE UNIQUE INDEX equal_proposals_merge ON changes (key) WHERE state = 'waiting';
CREATE INDEX changes_by_key ON changes (key);
CREATE INDEX changes_by_state ON changes (state);
CREATE INDEX changes_by_target ON changes (target_id) WHERE target_id IS NOT NULL;
CREATE INDEX changes_by_memory ON changes (memory_id) WHERE memory_id IS NOT NULL;

-- A quote behind a change, a memory or both. One with a memory and no change is a confirmation.
CREATE TABLE evidence (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    change_id    INTEGER REFERENCES changes ON DELETE CASCADE,
    memory_id    TEXT REFERENCES memories (id) ON DELETE CASCADE,
    job_id       INTEGER REFERENCES jobs ON DELETE SET NULL,
    message_id   INTEGER REFERENCES messages ON DELETE SET NULL,
    kind         TEXT NOT NULL CHECK (kind IN ('said', 'accepted', 'agent', 'imported')),
    quote        TEXT NOT NULL,
    source       TEXT NOT NULL,
    conversation TEXT,
    said_at      INTEGER,
    CHECK (change_id IS NOT NULL OR memory_id IS NOT NULL)
) STRICT;
CREATE INDEX evidence_by_change ON evidence (change_id);
CREATE INDEX evidence_by_memory ON evidence (memory_id);
CREATE INDEX evidence_by_job ON evidence (job_id);
CREATE INDEX evidence_by_message ON evidence (message_id);

-- Agents do not get a memory while a request to forget it waits.
CREATE VIEW withheld_memories AS
SELECT target_id AS id FROM changes WHERE kind = 'forget' AND state = 'waiting' AND target_id IS NOT NULL;

-- Text that was written elsewhere, such as an account's page, cached for search.
CREATE TABLE documents (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    address TEXT NOT NULL UNIQUE,
    origin  TEXT NOT NULL,  -- for readers: where it comes from
    title   TEXT NOT NULL
) STRICT;

-- The archive: what search may return of a message or document. Rows are inserted and deleted, never updated.
CREATE TABLE passages (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id  INTEGER REFERENCES messages ON DELETE CASCADE,
    document_id INTEGER REFERENCES documents ON DELETE CASCADE,
    scope       TEXT NOT NULL CHECK (scope IN ('personal', 'project', 'private')),
    project_id  INTEGER REFERENCES projects,
    said_at     INTEGER,
    text        TEXT NOT NULL CHECK (text != ''),
    CHECK ((message_id IS NULL) != (document_id IS NULL)),
    CHECK ((scope = 'project') = (project_id IS NOT NULL))
) STRICT;
CREATE INDEX passages_by_message ON passages (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX passages_by_document ON passages (document_id) WHERE document_id IS NOT NULL;

-- Holds no text of its own, so there is nothing to forget here.
CREATE TABLE decisions (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    at            INTEGER NOT NULL,
    verb          TEXT NOT NULL,
    origin        TEXT NOT NULL CHECK (origin IN ('window', 'terminal', 'script', 'rule')),
    job_id        INTEGER REFERENCES jobs ON DELETE SET NULL,
    change_id     INTEGER REFERENCES changes ON DELETE SET NULL,
    attachment_id INTEGER REFERENCES attachments ON DELETE SET NULL,
    memory_id     TEXT REFERENCES memories (id) ON DELETE SET NULL,
    detail        TEXT NOT NULL DEFAULT ''  -- a name of ours, such as a source's or a rule's
) STRICT;
CREATE INDEX decisions_by_job ON decisions (job_id) WHERE job_id IS NOT NULL;
CREATE INDEX decisions_by_change ON decisions (change_id) WHERE change_id IS NOT NULL;
CREATE INDEX decisions_by_attachment ON decisions (attachment_id) WHERE attachment_id IS NOT NULL;
CREATE INDEX decisions_by_memory ON decisions (memory_id) WHERE memory_id IS NOT NULL;

-- What is wrong now. A cause is announced once, and again only if it was cleared in between.
CREATE TABLE problems (
    cause     TEXT PRIMARY KEY,
    title     TEXT NOT NULL,
    action    TEXT NOT NULL,
    page      TEXT NOT NULL,  -- the page of the window that fixes it
    announced INTEGER NOT NULL DEFAULT 0 CHECK (announced IN (0, 1))
) STRICT;

-- When something periodic last happened.
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    at   INTEGER NOT NULL
) STRICT;
