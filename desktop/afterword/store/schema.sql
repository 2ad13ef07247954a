-- The current schema, for reading. A database is made by the migrations, and a test checks that they give this.
-- Only a table's owner, a module of this package, writes to it. An `Owner` line holds until the next one.
-- Moments are milliseconds since 1970 (UTC), days are ISO dates.


-- == Sources ==

-- Owner: sources.py
-- A source is read only while it has a row that is enabled.
CREATE TABLE sources (
    name    TEXT PRIMARY KEY,
    enabled INTEGER NOT NULL CHECK (enabled IN (0, 1)),
    -- What was said before this moment is not read. NULL: everything is.
    since   INTEGER
) STRICT;

-- How far each file of a live source has been read. Losing a row costs only time, since fingerprints stop doubles.
CREATE TABLE cursors (
    source     TEXT NOT NULL,
    path       BLOB NOT NULL,  -- as the system spells it, which may not be UTF-8
    stamp      TEXT NOT NULL,  -- size and time when it was last read to its end; empty while more is left
    position   TEXT,           -- the reader's own JSON; it holds no conversation text
    damage     TEXT,           -- the latest thing that had to be skipped
    damaged_at INTEGER,
    strange    INTEGER NOT NULL DEFAULT 0,  -- records of an unknown kind since its source last gave a known one
    left_out_at INTEGER,       -- of its newest message that was too old; it is read again once `since` reaches that
    -- An earlier version lost actions, or some kinds of message, in this file. It is read once more, for those alone.
    reread     INTEGER NOT NULL DEFAULT 0 CHECK (reread IN (0, 1)),
    PRIMARY KEY (source, path),
    CHECK ((damage IS NULL) = (damaged_at IS NULL))
) STRICT, WITHOUT ROWID;
CREATE INDEX strange_files ON cursors (source) WHERE strange > 0;
CREATE INDEX damaged_files ON cursors (source, damaged_at) WHERE damage IS NOT NULL;

-- Owner: known_secrets.py
-- Keyed hashes of the values that were masked, by which they are known again. The key is not in the database.
CREATE TABLE known_secrets (hash BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Owner: pauses.py
-- Past private pauses stay, so that a later scan skips what was said during them.
CREATE TABLE pauses (
    id         INTEGER PRIMARY KEY,
    private    INTEGER NOT NULL CHECK (private IN (0, 1)),
    started_at INTEGER NOT NULL,
    ended_at   INTEGER
) STRICT;
CREATE UNIQUE INDEX one_open_pause ON pauses (ended_at IS NULL) WHERE ended_at IS NULL;


-- == Projects and standing rules ==

-- Owner: projects.py
-- A git repository with its worktrees and clones, or else a folder.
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

-- Owner: rules.py
-- A rule with neither a source nor a project is about everything.
CREATE TABLE rules (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    about      TEXT NOT NULL CHECK (about IN ('changes', 'attachments', 'sending')),
    action     TEXT NOT NULL CHECK (action IN ('ask', 'approve', 'ignore')),
    source     TEXT,
    project_id INTEGER REFERENCES projects ON DELETE CASCADE,
    -- A rule that approves sending holds for one destination only.
    destination TEXT
        CHECK ((destination IS NOT NULL) = (about = 'sending' AND action = 'approve')),
    CHECK (source IS NULL OR project_id IS NULL)
) STRICT;
CREATE UNIQUE INDEX one_rule_per_target ON rules (about, ifnull(source, ''), ifnull(project_id, 0));


-- == Conversations and jobs ==

-- Owner: conversations.py
-- A conversation that moves between projects is one row for each, so that none sees the other's words.
CREATE TABLE conversations (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    source      TEXT NOT NULL,
    external_id TEXT NOT NULL,
    title       TEXT NOT NULL DEFAULT '',  -- only if the source names it; never copied from a message
    project_id  INTEGER REFERENCES projects,
    -- What the person chose for an imported conversation that came with no project.
    chosen_scope TEXT CHECK (chosen_scope IN ('personal', 'project')),
    folder      TEXT NOT NULL DEFAULT ''  -- in which its agent was started, if that is known
) STRICT;
CREATE UNIQUE INDEX one_conversation_per_project ON conversations (external_id, source, ifnull(project_id, 0));

-- Owner: jobs.py
-- New messages of one conversation, a tidy-up, or a request to forget.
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
    -- No model sees this job: the person chose the built-in curator for it.
    builtin         INTEGER NOT NULL DEFAULT 0 CHECK (builtin IN (0, 1)),
    -- Why the agent that held a job's conversation cannot learn it. The built-in curator then does.
    builtin_reason  TEXT,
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

-- Every state that a job has been in.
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

-- Owner: messages.py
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
    text            TEXT NOT NULL,
    -- The person chose these words from the agent's options, and did not type them.
    picked          INTEGER NOT NULL DEFAULT 0 CHECK (picked IN (0, 1)),
    -- Whose model the agent was talking to. Empty when that is unknown, as it is for all that was imported.
    provider        TEXT NOT NULL DEFAULT '',
    -- It may have been stored after later messages of its conversation, so its time gives its place.
    late            INTEGER NOT NULL DEFAULT 0 CHECK (late IN (0, 1)),
    -- Words of this prompt were erased, so no more of its exchange's actions are stored.
    shortened       INTEGER NOT NULL DEFAULT 0 CHECK (shortened IN (0, 1)),
    -- When the person last stopped hiding some of it, which a restore must not undo.
    unhidden_at     INTEGER
) STRICT;
CREATE INDEX messages_by_conversation ON messages (conversation_id);
CREATE INDEX kept_messages ON messages (conversation_id, said_at) WHERE text != '';
CREATE INDEX messages_by_job ON messages (job_id, conversation_id);
CREATE INDEX unhidden_messages ON messages (unhidden_at) WHERE unhidden_at IS NOT NULL;
CREATE INDEX messages_by_speaker ON messages (speaker) WHERE speaker != '';

-- Owner: actions.py
-- The paths that an exchange edited and the commands that it ran, masked and with no output. They hang on its prompt,
-- which gives them their scope.
CREATE TABLE actions (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    kind       TEXT NOT NULL CHECK (kind IN ('edit', 'command')),
    text       TEXT NOT NULL CHECK (text != '')
) STRICT;
CREATE INDEX actions_by_message ON actions (message_id);

CREATE VIRTUAL TABLE action_words USING fts5 (
    text, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Mc Mn'"
);
CREATE TRIGGER action_added AFTER INSERT ON actions BEGIN
    INSERT INTO action_words (rowid, text) VALUES (new.id, new.text);
END;
CREATE TRIGGER action_deleted AFTER DELETE ON actions BEGIN
    INSERT INTO action_words (action_words, rowid, text) VALUES ('delete', old.id, old.text);
    DELETE FROM delivery_parts WHERE passage_id IN (SELECT id FROM passages WHERE message_id = old.message_id);
END;
CREATE TRIGGER action_changed AFTER UPDATE OF text ON actions BEGIN
    INSERT INTO action_words (action_words, rowid, text) VALUES ('delete', old.id, old.text), (NULL, new.id, new.text);
END;

-- What was done for a prompt may give away the words that are erased from it.
CREATE TRIGGER prompt_shortened AFTER UPDATE OF text ON messages WHEN new.role = 'user' AND new.text != old.text BEGIN
    DELETE FROM actions WHERE message_id = new.id;
    UPDATE messages SET shortened = 1 WHERE id = new.id;
END;

-- Owner: attachments.py
-- One row for each content. Its bytes are in a file named by `sha256`.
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
    reading    TEXT NOT NULL DEFAULT 'due',  -- what came of reading its text: a `Reading`
    secret     INTEGER NOT NULL DEFAULT 0 CHECK (secret IN (0, 1)),  -- something in that text was masked
    secret_allowed INTEGER NOT NULL DEFAULT 0 CHECK (secret_allowed IN (0, 1)),  -- it was approved by name after that
    CHECK ((scope = 'project') = (project_id IS NOT NULL))
) STRICT;
CREATE INDEX attachments_by_state ON attachments (state);
CREATE INDEX attachments_by_reading ON attachments (reading);

CREATE TABLE message_attachments (
    message_id    INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    attachment_id INTEGER NOT NULL REFERENCES attachments ON DELETE CASCADE,
    PRIMARY KEY (message_id, attachment_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX messages_by_attachment ON message_attachments (attachment_id);


-- == Memories and review ==

-- Owner: memories.py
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
CREATE INDEX memories_by_last_day ON memories (ends_on) WHERE ends_on IS NOT NULL;
CREATE INDEX memories_by_keeping ON memories (kept_at, replaced_by);
CREATE INDEX private_memories ON memories (id) WHERE scope = 'private';

-- Whether a memory is a life fact. NULL until the encoder has read its present wording.
CREATE TABLE memory_screenings (
    memory_id TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    is_life   INTEGER CHECK (is_life IN (0, 1))
) STRICT, WITHOUT ROWID;
CREATE INDEX memories_by_screening ON memory_screenings (is_life);
CREATE TRIGGER screen_new_memory AFTER INSERT ON memories BEGIN
    INSERT INTO memory_screenings (memory_id) VALUES (new.id);
END;
CREATE TRIGGER screen_reworded_memory AFTER UPDATE OF text ON memories BEGIN
    UPDATE memory_screenings SET is_life = NULL WHERE memory_id = new.id;
END;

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

-- Owner: changes.py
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
    reworded     INTEGER NOT NULL DEFAULT 0 CHECK (reworded IN (0, 1)),  -- that memory says something else
    CHECK ((scope = 'project') = (project_id IS NOT NULL)),
    CHECK ((state = 'approved') = (memory_id IS NOT NULL))
) STRICT;
CREATE UNIQUE INDEX equal_proposals_merge ON changes (key) WHERE state = 'waiting';
CREATE INDEX changes_by_key ON changes (key);
CREATE INDEX changes_by_state ON changes (state);
CREATE INDEX changes_by_target ON changes (target_id) WHERE target_id IS NOT NULL;
CREATE INDEX changes_by_memory ON changes (memory_id) WHERE memory_id IS NOT NULL;
CREATE INDEX reworded_changes ON changes (memory_id) WHERE reworded;
-- A change's key starts with that of the statement as it was proposed.
CREATE TRIGGER change_approved AFTER UPDATE OF key, memory_id ON changes BEGIN
    UPDATE changes SET reworded = EXISTS (SELECT 1 FROM memories k WHERE k.id = new.memory_id AND instr(new.key, k.key) != 1)
    WHERE id = new.id;
END;
CREATE TRIGGER approved_change_added AFTER INSERT ON changes WHEN new.memory_id IS NOT NULL BEGIN
    UPDATE changes SET key = key WHERE id = new.id;
END;
CREATE TRIGGER memory_reworded AFTER UPDATE OF key ON memories BEGIN
    UPDATE changes SET key = key WHERE memory_id = new.id;
END;

-- What the built-in curator proposed up to format 9, when it reworded sentences and took much that does not last.
CREATE TABLE old_changes (
    change_id     INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    last_evidence INTEGER NOT NULL,  -- any later quote means that it was said again, or edited, since then
    verdict       TEXT CHECK (verdict IN ('stays', 'not-lasting', 'not-typed'))  -- NULL until it is rechecked
) STRICT;

-- Owner: evidence.py
-- A quote behind a change, a memory or both. One with a memory and no change is a confirmation.
CREATE TABLE evidence (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    change_id    INTEGER REFERENCES changes ON DELETE CASCADE,
    memory_id    TEXT REFERENCES memories (id) ON DELETE CASCADE,
    job_id       INTEGER REFERENCES jobs ON DELETE SET NULL,
    message_id   INTEGER REFERENCES messages ON DELETE SET NULL,
    quote        TEXT NOT NULL,
    source       TEXT NOT NULL,
    conversation TEXT,
    said_at      INTEGER,
    -- A tidy-up's quotes are copies, which go with their originals.
    copy_of      INTEGER REFERENCES evidence ON DELETE CASCADE,
    -- `found`: the agent's words behind a lesson.
    kind         TEXT NOT NULL DEFAULT 'imported'
        CHECK (kind IN ('said', 'accepted', 'found', 'agent', 'imported')),
    CHECK (change_id IS NOT NULL OR memory_id IS NOT NULL)
) STRICT;
CREATE INDEX evidence_by_change ON evidence (change_id);
CREATE INDEX evidence_by_memory ON evidence (memory_id);
CREATE INDEX evidence_by_job ON evidence (job_id);
CREATE INDEX evidence_by_message ON evidence (message_id);
CREATE INDEX evidence_by_original ON evidence (copy_of) WHERE copy_of IS NOT NULL;
CREATE INDEX agents_evidence ON evidence (conversation) WHERE kind = 'agent';

-- Owner: decisions.py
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

-- Owner: imports.py
-- One batch, which can be reviewed, cancelled and taken back as a whole.
CREATE TABLE imports (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT NOT NULL,  -- of its files
    paths      TEXT NOT NULL,  -- a hash, by which a second attempt continues the first
    state      TEXT NOT NULL DEFAULT 'unfinished' CHECK (state IN ('unfinished', 'read', 'leaving')),
    brought    INTEGER NOT NULL DEFAULT 0 CHECK (brought IN (0, 1)),  -- anything new
    started_at INTEGER NOT NULL,
    held_until INTEGER  -- the app starts no job until then, so that it learns the newest first, after the estimate
) STRICT;

-- What is here only because of imports. A message that two of them hold has two rows; one from a source has none.
CREATE TABLE imported (
    import_id   INTEGER NOT NULL REFERENCES imports ON DELETE CASCADE,
    message_id  INTEGER REFERENCES messages ON DELETE CASCADE,
    evidence_id INTEGER REFERENCES evidence ON DELETE CASCADE,  -- a quote that came without its message
    memory_id   TEXT REFERENCES memories (id) ON DELETE CASCADE,
    CHECK ((message_id IS NOT NULL) + (evidence_id IS NOT NULL) + (memory_id IS NOT NULL) = 1)
) STRICT;
CREATE INDEX imported_by_import ON imported (import_id, message_id);
CREATE UNIQUE INDEX imported_messages ON imported (message_id, import_id) WHERE message_id IS NOT NULL;
CREATE UNIQUE INDEX imported_evidence ON imported (evidence_id, import_id) WHERE evidence_id IS NOT NULL;
CREATE UNIQUE INDEX imported_memories ON imported (memory_id, import_id) WHERE memory_id IS NOT NULL;

-- A file's name must not outlast what was in it.
CREATE TRIGGER import_emptied AFTER DELETE ON imported
WHEN NOT EXISTS (SELECT 1 FROM imported WHERE import_id = old.import_id) BEGIN
    DELETE FROM imports WHERE id = old.import_id AND held_until IS NULL;
END;


-- == The archive ==

-- Owner: archive.py
-- Text that was written elsewhere, such as an account's page or an attachment, cached for search.
CREATE TABLE documents (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    address TEXT NOT NULL UNIQUE,
    origin  TEXT NOT NULL,  -- for readers: where it comes from
    title   TEXT NOT NULL,
    attachment_id INTEGER REFERENCES attachments ON DELETE CASCADE,
    -- An attachment's life facts are a document of their own, which only the person gets.
    life_facts    INTEGER NOT NULL DEFAULT 0 CHECK (life_facts IN (0, 1))
) STRICT;
CREATE INDEX documents_by_attachment ON documents (attachment_id) WHERE attachment_id IS NOT NULL;

-- What search may return of a message or a document. What a reader gets of it is decided as it reads.
CREATE TABLE passages (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    message_id  INTEGER REFERENCES messages ON DELETE CASCADE,
    document_id INTEGER REFERENCES documents ON DELETE CASCADE,
    scope       TEXT NOT NULL CHECK (scope IN ('personal', 'project', 'private')),
    project_id  INTEGER REFERENCES projects,
    said_at     INTEGER,
    text        TEXT NOT NULL CHECK (text != ''),
    -- Copied from the message, which is gone by the time that a cascade reaches its passages.
    by_assistant INTEGER NOT NULL DEFAULT 0 CHECK (by_assistant IN (0, 1)),
    CHECK ((message_id IS NULL) != (document_id IS NULL)),
    CHECK ((scope = 'project') = (project_id IS NOT NULL))
) STRICT;
CREATE INDEX passages_by_message ON passages (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX passages_by_document ON passages (document_id) WHERE document_id IS NOT NULL;
CREATE INDEX passages_by_age ON passages (said_at, scope, project_id) WHERE NOT by_assistant;
CREATE INDEX recent_passages ON passages (project_id, said_at) WHERE project_id IS NOT NULL;

-- An attachment's text has its scope, and is private until it is approved.
CREATE TRIGGER attachment_moved AFTER UPDATE OF state, scope, project_id ON attachments BEGIN
    UPDATE passages SET scope = iif(new.state = 'approved', new.scope, 'private'),
                        project_id = iif(new.state = 'approved', new.project_id, NULL)
    WHERE document_id IN (SELECT id FROM documents WHERE attachment_id = new.id);
END;
-- A passage is rewritten in place only to mask a value that has since turned out to be a secret.
CREATE TRIGGER attachment_masked AFTER UPDATE OF text ON passages WHEN new.document_id IS NOT NULL BEGIN
    UPDATE attachments SET secret = 1 WHERE id = (SELECT attachment_id FROM documents WHERE id = new.document_id);
END;

-- Jobs in the archive that have not been read for life facts yet. Until then only the person gets their messages.
CREATE TABLE unscreened (
    job_id    INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    rearchive INTEGER NOT NULL DEFAULT 0 CHECK (rearchive IN (0, 1))  -- format 9 cut sentences out, or held it back
) STRICT;
CREATE INDEX jobs_to_rearchive ON unscreened (job_id) WHERE rearchive;


-- == Search ==
-- Triggers keep the indexes true, so a deleted row leaves all of them in the same transaction.
-- A `place` is a scope as one word: personal, private, or project12.

-- Owner: search_indexes.py
-- Assistants write far more than people do, so their words have an index apart and crowd nothing out.
CREATE VIRTUAL TABLE memory_words USING fts5 (
    text, place, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Mc Mn'"
);

CREATE VIRTUAL TABLE passage_words USING fts5 (
    text, place, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Mc Mn'"
);

CREATE VIRTUAL TABLE assistant_words USING fts5 (
    text, place, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Mc Mn'"
);

-- How many rows each index has in each place, which tells how rare a word is.
CREATE TABLE index_sizes (
    shelf TEXT NOT NULL CHECK (shelf IN ('memory', 'passage', 'assistant')),
    place TEXT NOT NULL,
    size  INTEGER NOT NULL,
    PRIMARY KEY (shelf, place)
) STRICT, WITHOUT ROWID;

-- These two views hold nothing. Inserting into one calls its trigger, as a procedure. `command` is NULL or 'delete'.
CREATE VIEW index_words (command, shelf, id, place, text) AS SELECT NULL, NULL, NULL, NULL, NULL WHERE 0;
CREATE TRIGGER index_words_call INSTEAD OF INSERT ON index_words BEGIN
    INSERT INTO memory_words (memory_words, rowid, text, place)
    SELECT new.command, new.id, new.text, new.place WHERE new.shelf = 'memory';
    INSERT INTO passage_words (passage_words, rowid, text, place)
    SELECT new.command, new.id, new.text, new.place WHERE new.shelf = 'passage';
    INSERT INTO assistant_words (assistant_words, rowid, text, place)
    SELECT new.command, new.id, new.text, new.place WHERE new.shelf = 'assistant';
    INSERT INTO index_sizes VALUES (new.shelf, new.place, iif(new.command IS NULL, 1, -1))
    ON CONFLICT DO UPDATE SET size = size + excluded.size;
END;

-- Spells text so that the tokenizer keeps C++ and C#, and takes each character of a script without spaces as a word.
-- It also takes off the accents that the tokenizer does not know. recall/scripts.py does the same to queries.
CREATE VIEW index_text (command, shelf, id, place, text) AS SELECT NULL, NULL, NULL, NULL, NULL WHERE 0;
CREATE TRIGGER index_text_call INSTEAD OF INSERT ON index_text BEGIN
    INSERT INTO index_words VALUES (
        new.command, new.shelf, new.id, new.place,
        replace(replace(replace(replace(replace(replace(replace(
            CASE WHEN length(new.text) != length(CAST(new.text AS BLOB))
                      AND new.text GLOB '*' || char(91, 3584, 45, 3839, 4096, 45, 4255, 6016, 45, 6143,
                                                    12352, 45, 55215, 131072, 45, 196607, 1456, 45, 1469, 1473, 1474,
                                                    1570, 1571, 1573, 1600, 1609, 1611, 45, 1618)
                                          || 'øØłŁđĐıёЁάέήίόύώΆΈΉΊΌΎΏ]*'
            THEN (
                WITH RECURSIVE letters (letter, rest) AS (
                    SELECT '', new.text UNION ALL SELECT substr(rest, 1, 1), substr(rest, 2) FROM letters WHERE rest != ''
                )
                SELECT group_concat(CASE
                    WHEN letter < 'Ø' THEN letter
                    WHEN unicode(letter) BETWEEN 3584 AND 3839    -- Thai, Lao
                    OR unicode(letter) BETWEEN 4096 AND 4255      -- Burmese
                    OR unicode(letter) BETWEEN 6016 AND 6143      -- Khmer
                    OR unicode(letter) BETWEEN 12352 AND 55215    -- Japanese, Chinese, Korean
                    OR unicode(letter) BETWEEN 131072 AND 196607 THEN ' ' || letter || ' '
                    WHEN unicode(letter) BETWEEN 1456 AND 1469 OR unicode(letter) IN (1473, 1474)  -- Hebrew marks
                    OR unicode(letter) BETWEEN 1611 AND 1618 OR unicode(letter) = 1600 THEN ''     -- Arabic marks
                    WHEN unicode(letter) IN (1570, 1571, 1573) THEN char(1575)                     -- forms of alef
                    WHEN unicode(letter) = 1609 THEN char(1610)                                    -- and of yeh
                    ELSE substr(
                        letter || 'oOlLdDiеЕαεηιουωΑΕΗΙΟΥΩ',
                        1 + instr('øØłŁđĐıёЁάέήίόύώΆΈΉΊΌΎΏ', letter), 1
                    )
                END, '') FROM letters
            ) ELSE new.text END,
            '++', 'plusplus '), 'C#', 'csharp '), 'c#', 'csharp '), 'F#', 'fsharp '), 'f#', 'fsharp '),
            'ß', 'ss'), char(65039), ' ')  -- the mark that follows an emoji would join the next word
    );
END;

-- An `item` is a passage's id, or a memory's number with a minus. Assistants' passages get no vectors.
CREATE TABLE vectors (
    serial  INTEGER PRIMARY KEY AUTOINCREMENT,
    item    INTEGER NOT NULL UNIQUE,
    place   TEXT NOT NULL,
    lengths BLOB NOT NULL CHECK (length(lengths) > 0),  -- a byte for each piece of the text: its length, up to 255
    bytes   BLOB NOT NULL                               -- each piece's vector, a signed byte for each dimension
) STRICT;

-- Items that still need a vector.
CREATE TABLE unembedded (item INTEGER PRIMARY KEY) STRICT;

-- `epoch` changes whenever a vector goes or moves, which tells a process that holds a copy to read them again.
CREATE TABLE vector_state (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    model TEXT NOT NULL,
    epoch INTEGER NOT NULL
) STRICT;
CREATE TRIGGER vector_deleted AFTER DELETE ON vectors BEGIN
    UPDATE vector_state SET epoch = random();
END;
CREATE TRIGGER vector_moved AFTER UPDATE OF place ON vectors WHEN old.place != new.place BEGIN
    UPDATE vector_state SET epoch = random();
END;
CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO index_text VALUES (
        NULL, iif(new.by_assistant, 'assistant', 'passage'), new.id, new.scope || ifnull(new.project_id, ''), new.text
    );
    INSERT INTO unembedded SELECT new.id WHERE NOT new.by_assistant;
END;
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    INSERT INTO index_text VALUES (
        'delete', iif(old.by_assistant, 'assistant', 'passage'), old.id, old.scope || ifnull(old.project_id, ''), old.text
    );
    DELETE FROM unembedded WHERE item = old.id;
    DELETE FROM vectors WHERE item = old.id;
END;
CREATE TRIGGER passage_changed AFTER UPDATE OF text, scope, project_id, by_assistant ON passages BEGIN
    INSERT INTO index_text VALUES (
        'delete', iif(old.by_assistant, 'assistant', 'passage'), old.id, old.scope || ifnull(old.project_id, ''), old.text
    ), (
        NULL, iif(new.by_assistant, 'assistant', 'passage'), new.id, new.scope || ifnull(new.project_id, ''), new.text
    );
    DELETE FROM unembedded WHERE item = old.id;
    DELETE FROM vectors WHERE item = old.id AND (old.text != new.text OR new.by_assistant);
    UPDATE vectors SET place = new.scope || ifnull(new.project_id, '') WHERE item = new.id;
    INSERT INTO unembedded SELECT new.id
    WHERE NOT new.by_assistant AND NOT EXISTS (SELECT 1 FROM vectors WHERE item = new.id);
END;
CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
    INSERT INTO index_text VALUES (
        NULL, 'memory', new.number, new.scope || ifnull(new.project_id, ''),
        new.text || ' ' || new.subject || ' ' || new.topic
    );
    INSERT INTO unembedded VALUES (-new.number);
END;
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN
    INSERT INTO index_text VALUES (
        'delete', 'memory', old.number, old.scope || ifnull(old.project_id, ''),
        old.text || ' ' || old.subject || ' ' || old.topic
    );
    DELETE FROM unembedded WHERE item = -old.number;
    DELETE FROM vectors WHERE item = -old.number;
END;
CREATE TRIGGER memory_changed AFTER UPDATE OF text, subject, topic, scope, project_id ON memories BEGIN
    INSERT INTO index_text VALUES (
        'delete', 'memory', old.number, old.scope || ifnull(old.project_id, ''),
        old.text || ' ' || old.subject || ' ' || old.topic
    ), (
        NULL, 'memory', new.number, new.scope || ifnull(new.project_id, ''),
        new.text || ' ' || new.subject || ' ' || new.topic
    );
    DELETE FROM unembedded WHERE item = -old.number;
    DELETE FROM vectors WHERE item = -old.number AND old.text != new.text;
    UPDATE vectors SET place = new.scope || ifnull(new.project_id, '') WHERE item = -new.number;
    INSERT INTO unembedded SELECT -new.number WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE item = -new.number);
END;


-- == Hiding and erasing ==

-- Owner: suppressions.py
-- What only the person may see, where no change or memory says so by itself.
CREATE TABLE suppressions (
    id              INTEGER PRIMARY KEY,
    cause           TEXT NOT NULL,
    change_id       INTEGER REFERENCES changes ON DELETE CASCADE,  -- it holds only while this waits
    -- What it hides: one of these four.
    conversation_id INTEGER REFERENCES conversations ON DELETE CASCADE,
    message_id      INTEGER REFERENCES messages ON DELETE CASCADE,
    memory_id       TEXT REFERENCES memories (id) ON DELETE CASCADE,
    hashes          TEXT,  -- of a claim whose words are not stored; see privacy/hashed_claims.py
    sentence        TEXT NOT NULL DEFAULT '',  -- of that message; empty for all of it
    claim           TEXT NOT NULL DEFAULT '',  -- the clauses of that sentence that make it a life fact
    said_in         TEXT NOT NULL DEFAULT '',  -- beside `hashes`: the source's id of the conversation, if it is known
    checked_until   INTEGER NOT NULL DEFAULT 0,  -- what was said there by then was compared with the words themselves
    CHECK ((conversation_id IS NOT NULL) + (message_id IS NOT NULL) + (memory_id IS NOT NULL) + (hashes IS NOT NULL) = 1)
) STRICT;
CREATE INDEX suppressions_by_cause ON suppressions (cause);
CREATE INDEX suppressions_by_change ON suppressions (change_id) WHERE change_id IS NOT NULL;
CREATE INDEX suppressions_by_conversation ON suppressions (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX suppressions_by_message ON suppressions (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX suppressions_by_memory ON suppressions (memory_id) WHERE memory_id IS NOT NULL;
CREATE INDEX suppressions_by_hashes ON suppressions (hashes) WHERE hashes IS NOT NULL;

-- Owner: suppressions.py
-- What was hidden in a message that a restored backup lacks. It holds no words, and waits for the message.
CREATE TABLE pending_hides (
    fingerprint BLOB NOT NULL,
    start       INTEGER NOT NULL,  -- of the sentence, from 1
    length      INTEGER NOT NULL,  -- 0 for the whole message
    text_length INTEGER NOT NULL,
    PRIMARY KEY (fingerprint, start, length)
) STRICT, WITHOUT ROWID;

-- The copy of a sentence goes when the sentence does.
CREATE TRIGGER suppressed_sentence_erased AFTER UPDATE OF text ON messages BEGIN
    DELETE FROM suppressions WHERE message_id = new.id AND sentence != '' AND NOT instr(new.text, sentence);
END;

-- A proposal may be approved while a request to forget its words waits. The request then covers that memory too.
CREATE TRIGGER request_covers_new_memory AFTER UPDATE OF memory_id ON evidence WHEN new.memory_id IS NOT NULL BEGIN
    INSERT INTO suppressions (cause, change_id, memory_id)
    SELECT DISTINCT 'request', change_id, new.memory_id FROM suppressions
    WHERE change_id IS NOT NULL AND (
        message_id = new.message_id AND (sentence = '' OR instr(sentence, new.quote) OR instr(new.quote, sentence))
        OR conversation_id = (SELECT conversation_id FROM messages WHERE id = new.message_id)
    );
END;

-- Owner: open_requests.py
-- A request in a conversation that covers messages which are still to come.
CREATE TABLE open_requests (
    source       TEXT NOT NULL,
    conversation TEXT NOT NULL,  -- the source's own id
    speaker      TEXT NOT NULL,
    reach        TEXT NOT NULL CHECK (reach IN ('reply', 'unstored reply', 'next', 'onward')),
    since        INTEGER,        -- it covers nothing that was said earlier
    change_id    INTEGER REFERENCES changes ON DELETE CASCADE,  -- it only hides, and only while this waits
    PRIMARY KEY (source, conversation, speaker, reach)
) STRICT;

-- With no time to go by, it would cover the whole conversation if that were imported again.
CREATE TRIGGER undated_request_ends AFTER DELETE ON conversations BEGIN
    DELETE FROM open_requests WHERE source = old.source AND conversation = old.external_id AND since IS NULL;
END;

-- Owner: compaction.py
-- Rows were deleted whose text may still be in the file's unused space, or in its log.
CREATE TABLE compactions (
    id        INTEGER PRIMARY KEY,
    due_at    INTEGER NOT NULL,
    rewritten INTEGER NOT NULL DEFAULT 0 CHECK (rewritten IN (0, 1))  -- only the log is left to empty
) STRICT;


-- == Agents ==

-- Owner: grants.py
-- A revoked grant stays, so that its agent is not offered again. A one-off grant is known by its token's hash.
CREATE TABLE grants (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent        TEXT NOT NULL,
    token_hash   TEXT UNIQUE,
    scopes       TEXT NOT NULL,  -- a JSON array
    archive      INTEGER NOT NULL CHECK (archive IN (0, 1)),
    propose      INTEGER NOT NULL CHECK (propose IN (0, 1)),
    folder       TEXT,           -- its project's folder, wherever the agent says that it works
    mailbox      TEXT,
    places       TEXT NOT NULL DEFAULT '{}',  -- the variables that had moved its settings, as a JSON object
    granted_at   INTEGER NOT NULL,
    revoked_at   INTEGER,
    -- An earlier version granted conversations unasked. It has none until the person answers.
    archive_unanswered INTEGER NOT NULL DEFAULT 0 CHECK (archive_unanswered IN (0, 1)),
    -- The person set it up, though Afterword could.
    by_hand      INTEGER NOT NULL DEFAULT 0 CHECK (by_hand IN (0, 1))
) STRICT;
CREATE UNIQUE INDEX one_grant_per_agent ON grants (agent) WHERE token_hash IS NULL;
CREATE UNIQUE INDEX one_grant_per_mailbox ON grants (mailbox) WHERE revoked_at IS NULL;

-- Owner: ledger.py
-- How much of its budget each conversation has had.
CREATE TABLE ledgers (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    agent        TEXT NOT NULL,
    conversation TEXT NOT NULL,
    spent        INTEGER NOT NULL DEFAULT 0 CHECK (spent >= 0),
    used_up      INTEGER NOT NULL DEFAULT 0 CHECK (used_up IN (0, 1)),  -- and the one notice has been sent
    briefing_due INTEGER NOT NULL DEFAULT 0 CHECK (briefing_due IN (0, 1)),
    client       INTEGER,  -- the process whose hook last spoke for it
    heard_at     INTEGER,
    used_at      INTEGER NOT NULL,
    left_out_at  INTEGER,  -- when it was last in an ignored folder, or had a private part
    UNIQUE (agent, conversation)
) STRICT;
CREATE INDEX ledgers_by_client ON ledgers (client) WHERE client IS NOT NULL;

-- What a conversation has been sent. Keys hold no text.
CREATE TABLE ledger_entries (
    ledger_id INTEGER NOT NULL REFERENCES ledgers ON DELETE CASCADE,
    key       TEXT NOT NULL,
    PRIMARY KEY (ledger_id, key)
) STRICT, WITHOUT ROWID;

-- Owner: deliveries.py
-- What each agent received lately.
CREATE TABLE deliveries (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    agent    TEXT NOT NULL,
    at       INTEGER NOT NULL,
    occasion TEXT NOT NULL,
    tokens   INTEGER NOT NULL,
    parts    INTEGER NOT NULL
) STRICT;
CREATE INDEX deliveries_by_agent ON deliveries (agent);

-- A delivery's exact text, cut so that each piece goes when the memory or passage behind it does.
CREATE TABLE delivery_parts (
    delivery_id INTEGER NOT NULL REFERENCES deliveries ON DELETE CASCADE,
    position    INTEGER NOT NULL,
    memory_id   TEXT REFERENCES memories (id) ON DELETE CASCADE,
    memory_key  TEXT,
    passage_id  INTEGER REFERENCES passages ON DELETE CASCADE,
    text        TEXT NOT NULL,
    PRIMARY KEY (delivery_id, position)
) STRICT;
CREATE INDEX delivery_parts_by_memory ON delivery_parts (memory_id) WHERE memory_id IS NOT NULL;
CREATE INDEX delivery_parts_by_memory_key ON delivery_parts (memory_key) WHERE memory_key IS NOT NULL;
CREATE INDEX delivery_parts_by_passage ON delivery_parts (passage_id) WHERE passage_id IS NOT NULL;

-- Editing a memory moves its old wording to a new id.
CREATE TRIGGER erase_delivered_wording AFTER DELETE ON memories BEGIN
    DELETE FROM delivery_parts WHERE memory_key = old.key;
END;

-- How many memories agents were given on each local day. Deliveries are soon dropped; these counts hold no text, and stay.
CREATE TABLE daily_use (
    day      TEXT PRIMARY KEY,
    memories INTEGER NOT NULL CHECK (memories > 0)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER count_use AFTER INSERT ON delivery_parts WHEN new.memory_id IS NOT NULL BEGIN
    INSERT INTO daily_use (day, memories)
    SELECT date(at / 1000, 'unixepoch', 'localtime'), 1 FROM deliveries WHERE id = new.delivery_id
    ON CONFLICT DO UPDATE SET memories = memories + 1;
END;


-- == Models ==

-- Owner: consents.py
-- What the person was asked about a job, and whether they agreed. A destination is a server's origin or an agent.
CREATE TABLE consents (
    job_id      INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    destination TEXT NOT NULL,
    tokens      INTEGER NOT NULL,  -- an estimate
    allowed     INTEGER NOT NULL DEFAULT 0 CHECK (allowed IN (0, 1)),
    -- It is old history, which waits for consent whatever the standing rules say.
    history     INTEGER NOT NULL DEFAULT 0 CHECK (history IN (0, 1))
) STRICT;

-- The memories that would go with it. One that is reworded later is no longer what the person saw.
CREATE TABLE consent_memories (
    job_id    INTEGER NOT NULL REFERENCES consents ON DELETE CASCADE,
    position  INTEGER NOT NULL,
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (job_id, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX consents_by_memory ON consent_memories (memory_id);
CREATE TRIGGER withdraw_reworded_memory AFTER UPDATE OF text ON memories WHEN old.text != new.text BEGIN
    DELETE FROM consent_memories WHERE memory_id = new.id;
END;

-- Owner: spending.py
-- One row for each request to a model. It is written before the request, so that a killed one counts too.
CREATE TABLE model_calls (
    id            INTEGER PRIMARY KEY,
    day           TEXT NOT NULL,
    purpose       TEXT NOT NULL,
    job_id        INTEGER REFERENCES jobs ON DELETE SET NULL,
    destination   TEXT NOT NULL,
    input_tokens  INTEGER NOT NULL CHECK (input_tokens >= 0),
    output_tokens INTEGER NOT NULL CHECK (output_tokens >= 0)
) STRICT;
CREATE INDEX model_calls_by_day ON model_calls (day);
CREATE INDEX model_calls_by_job ON model_calls (job_id) WHERE job_id IS NOT NULL;

-- Owner: holds.py
-- While there is a row for the chosen model, nothing calls it.
CREATE TABLE model_holds (
    setup  TEXT PRIMARY KEY,  -- the settings that it is about
    title  TEXT NOT NULL,
    action TEXT NOT NULL,
    until  INTEGER,            -- NULL: until the person acts
    -- With `own-agent`, each agent is held on its own. Empty for the one model of any other kind.
    agent  TEXT NOT NULL DEFAULT ''
) STRICT;

-- Owner: model_servers.py
-- The servers that have a key in the keyring, so that no other needs a keyring at all.
CREATE TABLE model_keys (
    server TEXT PRIMARY KEY
) STRICT;

-- A transcript names a provider without its address. This is the address that the agent's settings last gave it.
CREATE TABLE provider_addresses (
    agent    TEXT NOT NULL,
    provider TEXT NOT NULL,
    address  TEXT NOT NULL,     -- empty for the provider's own
    since    INTEGER NOT NULL,  -- what was said earlier may have gone elsewhere
    PRIMARY KEY (agent, provider)
) STRICT, WITHOUT ROWID;


-- == Tidy-ups and summaries ==

-- Owner: tidyings.py
-- A tidy-up's change is a `keep` of what `kept_id` already says, in the place of `retired_id`.
CREATE TABLE tidyings (
    change_id  INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    job_id     INTEGER NOT NULL,
    action     TEXT NOT NULL CHECK (action IN ('merge', 'replace')),
    kept_id    TEXT NOT NULL,
    retired_id TEXT NOT NULL CHECK (retired_id != kept_id),
    undo       TEXT  -- once approved: the slots and the pin that it added, as JSON
) STRICT;
CREATE INDEX tidyings_by_kept ON tidyings (kept_id);
CREATE INDEX tidyings_by_retired ON tidyings (retired_id);

-- Duplicates whose place a current memory has taken. What they say is still so.
CREATE VIEW merged_memories AS
    SELECT t.retired_id AS id FROM tidyings t CROSS JOIN changes c ON c.id = t.change_id
    CROSS JOIN memories kept ON kept.id = t.kept_id
    WHERE t.action = 'merge' AND c.state = 'approved' AND c.text = kept.text AND kept.replaced_by IS NULL;

-- Pairs that a model has compared, so that none is paid for twice.
CREATE TABLE compared_memories (
    first_id  TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    second_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    action    TEXT CHECK (action IN ('merge', 'replace')),  -- NULL: they stand apart
    PRIMARY KEY (first_id, second_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX compared_by_second ON compared_memories (second_id);

-- Names that several memories of one scope hold, in those memories' own words.
CREATE TABLE mentions (
    memory_id TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    name      TEXT NOT NULL,
    PRIMARY KEY (memory_id, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX mentions_by_name ON mentions (name);

-- The mark `untidy` says that something was learned since the last tidy-up.
CREATE TRIGGER tidy_after_new_memory AFTER INSERT ON memories BEGIN
    INSERT INTO marks SELECT 'untidy', CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)
    WHERE NOT EXISTS (SELECT 1 FROM marks WHERE name = 'untidy');
END;

-- A waiting tidy-up is withdrawn as soon as either of its memories changes.
CREATE TRIGGER tidying_outdated AFTER UPDATE OF text, scope, project_id, said_at, replaced_by ON memories
WHEN (old.text, old.scope, old.project_id, old.said_at, old.replaced_by)
     IS NOT (new.text, new.scope, new.project_id, new.said_at, new.replaced_by) BEGIN
    DELETE FROM changes WHERE +state = 'waiting'
    AND id IN (SELECT change_id FROM tidyings WHERE kept_id = new.id OR retired_id = new.id);
END;
CREATE TRIGGER tidying_of_old_wording AFTER UPDATE OF text, subject ON memories
WHEN old.text != new.text OR old.subject != new.subject BEGIN
    DELETE FROM mentions WHERE memory_id = new.id;
    DELETE FROM compared_memories WHERE first_id = new.id OR second_id = new.id;
    UPDATE changes SET text = new.text, subject = new.subject, topic = new.topic
    WHERE +state = 'rejected' AND text != '' AND id IN (SELECT change_id FROM tidyings WHERE kept_id = new.id);
END;
CREATE TRIGGER tidying_of_removed_memory AFTER DELETE ON memories BEGIN
    DELETE FROM changes WHERE id IN (SELECT change_id FROM tidyings WHERE kept_id = old.id OR retired_id = old.id);
END;
CREATE TRIGGER tidying_without_its_quote AFTER DELETE ON evidence WHEN old.copy_of IS NOT NULL BEGIN
    DELETE FROM changes WHERE id = old.change_id AND +state = 'waiting';
END;
CREATE TRIGGER tidying_withdrawn AFTER DELETE ON tidyings BEGIN
    UPDATE jobs SET text_decided = 1, state = 'done' WHERE id = old.job_id AND +state = 'review' AND NOT EXISTS (
        SELECT 1 FROM evidence e CROSS JOIN changes c ON c.id = e.change_id
        WHERE e.job_id = old.job_id AND c.state = 'waiting'
    );
    INSERT INTO marks SELECT 'untidy', CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)
    WHERE NOT EXISTS (SELECT 1 FROM marks WHERE name = 'untidy');
END;

-- Owner: summaries.py
-- One for each conversation in the archive. It goes whole when any passage under it does, and is then made again.
CREATE TABLE summaries (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id INTEGER NOT NULL UNIQUE REFERENCES conversations ON DELETE CASCADE,
    through         INTEGER NOT NULL DEFAULT 0,  -- the last passage under it
    written_through INTEGER NOT NULL DEFAULT 0,  -- the last that a model has read
    size            INTEGER NOT NULL DEFAULT 0,  -- in characters, of all passages under it
    unwritten       INTEGER NOT NULL DEFAULT 0,  -- and of those that no model has read
    said_at         INTEGER
) STRICT;
CREATE INDEX summaries_by_age ON summaries (said_at);

-- The passages under each summary.
CREATE TABLE summarised (
    passage_id INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    summary_id INTEGER NOT NULL REFERENCES summaries ON DELETE CASCADE,
    -- Where the sentences start that were hidden from the model that read this passage, as a JSON array.
    -- NULL if all of it was.
    hidden     TEXT DEFAULT '[]'
) STRICT;
CREATE INDEX summarised_by_summary ON summarised (summary_id);

-- `extracted` and `written` (by a model) lines are the summary; `logged` ones are its share of a day's log.
CREATE TABLE summary_lines (
    id         INTEGER PRIMARY KEY,
    summary_id INTEGER NOT NULL REFERENCES summaries ON DELETE CASCADE,
    kind       TEXT NOT NULL CHECK (kind IN ('extracted', 'written', 'logged')),
    passage_id INTEGER NOT NULL,
    day        TEXT,
    weight     REAL NOT NULL,
    text       TEXT NOT NULL CHECK (text != '')
) STRICT;
CREATE INDEX lines_by_summary ON summary_lines (summary_id);
CREATE INDEX lines_by_day ON summary_lines (day) WHERE kind = 'logged';

-- Conversations whose summaries are behind.
CREATE TABLE unsummarised (
    conversation_id INTEGER PRIMARY KEY
) STRICT;
CREATE TRIGGER summarise_new_passage AFTER INSERT ON passages WHEN new.message_id IS NOT NULL BEGIN
    INSERT INTO unsummarised SELECT m.conversation_id FROM messages m WHERE m.id = new.message_id
    AND NOT EXISTS (SELECT 1 FROM unsummarised WHERE conversation_id = m.conversation_id);
END;

-- A model's line may owe words to any passage that it read, so the record of having served it goes too.
CREATE TRIGGER summary_lost_passage AFTER DELETE ON summarised BEGIN
    DELETE FROM summaries WHERE id = old.summary_id;
END;
CREATE TRIGGER summary_unserved BEFORE DELETE ON summaries WHEN old.written_through > 0 BEGIN
    DELETE FROM delivery_parts WHERE passage_id IN (SELECT passage_id FROM summarised WHERE summary_id = old.id);
END;
CREATE TRIGGER summarise_again AFTER DELETE ON summaries BEGIN
    INSERT INTO unsummarised SELECT old.conversation_id
    WHERE NOT EXISTS (SELECT 1 FROM unsummarised WHERE conversation_id = old.conversation_id);
END;
CREATE TRIGGER summary_of_changed_passage AFTER UPDATE OF text, scope ON passages
WHEN old.text != new.text OR old.scope != new.scope BEGIN
    DELETE FROM summarised WHERE passage_id = old.id;
END;
CREATE TRIGGER summary_of_moved_message AFTER UPDATE OF conversation_id ON messages
WHEN old.conversation_id != new.conversation_id BEGIN
    DELETE FROM summaries WHERE conversation_id IN (old.conversation_id, new.conversation_id);
    INSERT INTO unsummarised SELECT new.conversation_id
    WHERE NOT EXISTS (SELECT 1 FROM unsummarised WHERE conversation_id = new.conversation_id);
END;


-- == Accounts ==
-- No token and no memory's text is here: only addresses and hashes.
-- These tables describe a server as it is now, so restoring a backup keeps them as they are.

-- Owner: accounts.py
-- A row outlives its connection, so that connecting to the same server again doubles nothing.
CREATE TABLE accounts (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    server         TEXT NOT NULL UNIQUE,  -- the origin, such as https://notes.example.org
    state          TEXT NOT NULL CHECK (state IN ('connected', 'signed_out', 'disconnected')),
    share          TEXT NOT NULL CHECK (share IN ('none', 'personal', 'all')),
    agents         TEXT NOT NULL CHECK (agents IN ('none', 'matching', 'all')),
    changes        INTEGER NOT NULL DEFAULT 0,  -- counts whatever may have changed the outbox
    synced_changes INTEGER NOT NULL DEFAULT 0,
    synced_at      INTEGER,  -- NULL until the first sync after a sign-in
    failures       INTEGER NOT NULL DEFAULT 0,
    failing_since  INTEGER,
    retry_at       INTEGER
) STRICT;
CREATE UNIQUE INDEX one_account_in_use ON accounts (state != 'disconnected') WHERE state != 'disconnected';

-- Projects that are shared besides what `share` covers.
CREATE TABLE account_projects (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    PRIMARY KEY (account_id, project_id)
) STRICT, WITHOUT ROWID;

-- Whatever may change what is shared has the outbox looked at again.
CREATE TRIGGER outbox_on_new_memory AFTER INSERT ON memories BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;
CREATE TRIGGER outbox_on_changed_memory AFTER UPDATE ON memories BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;
CREATE TRIGGER outbox_on_deleted_memory AFTER DELETE ON memories BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;
CREATE TRIGGER outbox_on_new_attachment AFTER INSERT ON attachments WHEN new.state = 'approved' BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;
CREATE TRIGGER outbox_on_changed_attachment AFTER UPDATE ON attachments BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;
CREATE TRIGGER outbox_on_deleted_attachment AFTER DELETE ON attachments BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;
CREATE TRIGGER outbox_on_changed_project AFTER UPDATE ON projects BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;
CREATE TRIGGER outbox_on_new_project_key AFTER INSERT ON project_keys BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;
CREATE TRIGGER outbox_on_changed_project_key AFTER UPDATE ON project_keys BEGIN
    UPDATE accounts SET changes = changes + 1 WHERE state != 'disconnected';
END;

-- Owner: account_pages.py
-- Every page on the server, as last seen.
CREATE TABLE account_pages (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    address    TEXT NOT NULL,
    revision   INTEGER NOT NULL,  -- 0 to have it read again
    subject    TEXT NOT NULL,     -- a hash of its project and title
    project    TEXT NOT NULL,     -- the mark of the project that it is about, or empty
    length     INTEGER NOT NULL,
    others     TEXT NOT NULL,     -- a JSON array: hashes of the statements that other computers put there
    emptied    INTEGER NOT NULL CHECK (emptied IN (0, 1)),  -- nothing is left on it, and it waits to be archived
    consent    TEXT CHECK (consent IN ('asked', 'allowed', 'refused')),  -- to change it while it is published
    section    TEXT NOT NULL DEFAULT '',  -- the part of its subject that its title names
    PRIMARY KEY (account_id, address)
) STRICT, WITHOUT ROWID;

-- Owner: account_lines.py
-- One line of a page for each shared memory or attachment. The outbox is the difference between these and what is
-- shared now. `adding` and `removing` are stored before the request, and settled by reading the page.
-- `found`: another computer had already written it. `dropped`: someone edited or deleted it there.
CREATE TABLE account_lines (
    id         INTEGER PRIMARY KEY,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    item       TEXT NOT NULL,  -- a hash of what it says and where it belongs
    dates      TEXT NOT NULL,  -- a hash
    page       TEXT,           -- NULL while that page is being created, and empty once it is archived
    digest     TEXT NOT NULL,  -- of the line as a reader sees it
    state      TEXT NOT NULL CHECK (state IN ('adding', 'written', 'removing', 'found', 'dropped')),
    CHECK (page IS NOT NULL OR state = 'adding')
) STRICT;
CREATE INDEX account_lines_by_page ON account_lines (account_id, page);

-- Owner: account_links.py
-- Entities and assets that our pages link to. A row is stored before the request that creates one.
CREATE TABLE account_links (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    kind       TEXT NOT NULL CHECK (kind IN ('entity', 'asset')),
    key        TEXT NOT NULL,  -- a hash of an entity's name, or an asset's SHA-256
    likeness   TEXT NOT NULL,  -- a hash of its name and size, by which a listing shows it
    address    TEXT,           -- NULL until the server has answered
    ours       INTEGER NOT NULL CHECK (ours IN (0, 1)),  -- we asked for it to be created
    held       INTEGER NOT NULL DEFAULT 0 CHECK (held IN (0, 1)),  -- unused, but published or on a published page
    PRIMARY KEY (account_id, kind, key)
) STRICT, WITHOUT ROWID;

-- Owner: account_notes.py
-- Each id that a memory's line has had on the server. A row outlasts the line, since an offline computer may still
-- hold that memory when it is forgotten. Moments that are not known are 0.
CREATE TABLE account_notes (
    account_id   INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    id           TEXT NOT NULL,
    memory_id    TEXT,                        -- its latest wording here, which may have gone
    project      TEXT NOT NULL DEFAULT '',    -- a mark
    said_at      INTEGER NOT NULL DEFAULT 0,
    sent         INTEGER NOT NULL DEFAULT 0,
    received     INTEGER NOT NULL DEFAULT 0,
    life         INTEGER NOT NULL DEFAULT 0,  -- a life fact, by the computer that learned it
    kept         INTEGER NOT NULL DEFAULT 0,  -- an edit of our own memory, which stays without its line
    forgotten_at INTEGER NOT NULL DEFAULT 0,  -- here
    marked_at    INTEGER NOT NULL DEFAULT 0,  -- elsewhere
    PRIMARY KEY (account_id, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX received_life_facts ON account_notes (memory_id) WHERE life;

-- Owner: account_copies.py
-- Each memory's line that another computer has written, as last seen.
CREATE TABLE account_copies (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    page       TEXT NOT NULL,
    digest     TEXT NOT NULL,  -- of the line as a reader sees it
    version    TEXT NOT NULL,  -- a hash of its dates, its tag and its project
    note       TEXT,           -- its id; lines of format 9 have none
    said_at    INTEGER,
    state      TEXT NOT NULL CHECK (state IN ('held', 'outdated', 'waiting', 'edited', 'forgotten')),
    memory_id  TEXT,
    key        TEXT NOT NULL,  -- that memory's, while it says what the line does
    PRIMARY KEY (account_id, page, digest)
) STRICT, WITHOUT ROWID;
CREATE INDEX copies_by_memory ON account_copies (memory_id);

-- The evidence that such a line gives. Its source is the server's host.
CREATE INDEX imported_evidence_by_source ON evidence (source, memory_id) WHERE kind = 'imported';
CREATE VIEW account_evidence AS
    SELECT e.id, e.memory_id, e.source AS origin, a.id AS account_id, a.agents
    FROM accounts a CROSS JOIN evidence e ON e.kind = 'imported' AND e.source = substr(a.server, instr(a.server, '://') + 3)
    WHERE e.memory_id IS NOT NULL AND e.copy_of IS NULL;

-- Memories that rest on an account alone. An agent that repeats one does not make it the person's.
CREATE VIEW received_memories AS
    SELECT r.memory_id AS id, r.origin, r.account_id, r.agents FROM account_evidence r WHERE NOT EXISTS (
        SELECT 1 FROM evidence e WHERE e.memory_id = r.memory_id AND (+e.kind != 'imported' OR +e.source != r.origin)
        AND (e.change_id IS NOT NULL OR e.job_id IS NULL OR +e.kind IN ('said', 'accepted'))
    );


-- == The running app ==

-- Owner: schedules.py
-- The next run is never stored: it is worked out from `since`, in the time zone of the moment.
CREATE TABLE schedules (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    task         TEXT NOT NULL CHECK (task IN ('reminder', 'tidy', 'backup')),
    kind         TEXT NOT NULL CHECK (kind IN ('cron', 'interval', 'once')),
    value        TEXT NOT NULL,  -- five cron fields, milliseconds, or an ISO time
    text         TEXT NOT NULL,
    state        TEXT NOT NULL CHECK (state IN ('waiting', 'active', 'paused', 'done')),
    agent        TEXT,           -- whose mailbox asked for it
    context_mode TEXT,           -- the agent's own, handed back with each reminder
    agent_paused INTEGER NOT NULL DEFAULT 0 CHECK (agent_paused IN (0, 1)),
    changes      INTEGER UNIQUE REFERENCES schedules ON DELETE CASCADE,  -- the schedule that this asks to change
    since        INTEGER NOT NULL,  -- runs up to this moment are dealt with
    since_clock  TEXT NOT NULL,     -- what the local clock showed then
    ran_at       INTEGER,
    undelivered  INTEGER,           -- when a reminder was due that is not in its mailbox yet
    -- When a reminder was due that the person has not been shown yet.
    unseen       INTEGER,
    CHECK (agent IS NULL OR task = 'reminder'),
    CHECK (state != 'waiting' OR agent IS NOT NULL),
    CHECK (changes IS NULL OR state = 'waiting')
) STRICT;

-- An agent's schedules go with its grant.
CREATE TRIGGER schedules_of_removed_agent AFTER INSERT ON grants
WHEN new.revoked_at IS NOT NULL AND new.token_hash IS NULL BEGIN
    DELETE FROM schedules WHERE agent = new.agent;
END;
CREATE TRIGGER schedules_of_revoked_agent AFTER UPDATE OF revoked_at ON grants
WHEN new.revoked_at IS NOT NULL AND new.token_hash IS NULL BEGIN
    DELETE FROM schedules WHERE agent = new.agent;
END;

-- Owner: problems.py
-- What is wrong now. A cause is announced once, and again only if it was cleared in between.
CREATE TABLE problems (
    cause     TEXT PRIMARY KEY,
    title     TEXT NOT NULL,
    action    TEXT NOT NULL,
    page      TEXT NOT NULL,  -- the page of the window that fixes it
    announced INTEGER NOT NULL DEFAULT 0 CHECK (announced IN (0, 1))
) STRICT;

-- Owner: marks.py
-- Named moments and counters, such as when something periodic last happened.
CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    at   INTEGER NOT NULL
) STRICT;
