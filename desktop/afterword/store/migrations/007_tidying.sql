-- Tidy-up, summaries and schedules.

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

-- Its quotes are copies, which go with their originals.
ALTER TABLE evidence ADD COLUMN copy_of INTEGER REFERENCES evidence ON DELETE CASCADE;
CREATE INDEX evidence_by_original ON evidence (copy_of) WHERE copy_of IS NOT NULL;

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
INSERT INTO marks SELECT 'untidy', kept_at FROM memories ORDER BY number DESC LIMIT 1;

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

CREATE TABLE summarised (
    passage_id INTEGER PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    summary_id INTEGER NOT NULL REFERENCES summaries ON DELETE CASCADE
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
INSERT INTO unsummarised SELECT DISTINCT m.conversation_id FROM passages s JOIN messages m ON m.id = s.message_id;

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
    CHECK (agent IS NULL OR task = 'reminder'),
    CHECK (state != 'waiting' OR agent IS NOT NULL),
    CHECK (changes IS NULL OR state = 'waiting')
) STRICT;

CREATE TRIGGER schedules_of_removed_agent AFTER INSERT ON grants
WHEN new.revoked_at IS NOT NULL AND new.token_hash IS NULL BEGIN
    DELETE FROM schedules WHERE agent = new.agent;
END;
CREATE TRIGGER schedules_of_revoked_agent AFTER UPDATE OF revoked_at ON grants
WHEN new.revoked_at IS NOT NULL AND new.token_hash IS NULL BEGIN
    DELETE FROM schedules WHERE agent = new.agent;
END;
