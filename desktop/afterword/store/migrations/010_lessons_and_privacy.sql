-- Evidence may be `found`: the agent's words behind a lesson. SQLite cannot change a CHECK, so the column is made anew.
ALTER TABLE evidence RENAME COLUMN kind TO former_kind;
ALTER TABLE evidence ADD COLUMN kind TEXT NOT NULL DEFAULT 'imported'
    CHECK (kind IN ('said', 'accepted', 'found', 'agent', 'imported'));
UPDATE evidence SET kind = former_kind;
ALTER TABLE evidence DROP COLUMN former_kind;

-- The person chose these words from the agent's options, and did not type them.
ALTER TABLE messages ADD COLUMN picked INTEGER NOT NULL DEFAULT 0 CHECK (picked IN (0, 1));

-- Whose model the agent was talking to. Empty when that is unknown, as it is for all that was imported.
ALTER TABLE messages ADD COLUMN provider TEXT NOT NULL DEFAULT '';

-- Why the agent that held a job's conversation cannot learn it. The built-in curator then does.
ALTER TABLE jobs ADD COLUMN builtin_reason TEXT;

-- With `own-agent`, each agent is held on its own. Empty for the one model of any other kind.
ALTER TABLE model_holds ADD COLUMN agent TEXT NOT NULL DEFAULT '';

-- A transcript names a provider without its address. This is the address that the agent's settings last gave it.
CREATE TABLE provider_addresses (
    agent    TEXT NOT NULL,
    provider TEXT NOT NULL,
    address  TEXT NOT NULL,     -- empty for the provider's own
    since    INTEGER NOT NULL,  -- what was said earlier may have gone elsewhere
    PRIMARY KEY (agent, provider)
) STRICT, WITHOUT ROWID;

-- It is old history, which waits for consent whatever the standing rules say.
ALTER TABLE consents ADD COLUMN history INTEGER NOT NULL DEFAULT 0 CHECK (history IN (0, 1));

-- The file was read by a version that lost some kinds of message. It is read once more, for those alone.
ALTER TABLE cursors ADD COLUMN reread INTEGER NOT NULL DEFAULT 0 CHECK (reread IN (0, 1));
UPDATE cursors SET reread = 1;

-- Until then, nothing tells whether the person has named a Claude Code session.
UPDATE cursors SET position = json_set(position, '$.state.named', 1)
WHERE source = 'claude-code' AND position IS NOT NULL;

-- It may have been stored after later messages of its conversation, so its time gives its place.
ALTER TABLE messages ADD COLUMN late INTEGER NOT NULL DEFAULT 0 CHECK (late IN (0, 1));

-- What the built-in curator proposed up to format 9, when it reworded sentences and took much that does not last.
CREATE TABLE old_changes (
    change_id     INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    last_evidence INTEGER NOT NULL,  -- any later quote means that it was said again, or edited, since then
    verdict       TEXT CHECK (verdict IN ('stays', 'not-lasting', 'not-typed'))  -- NULL until it is rechecked
) STRICT;
INSERT INTO old_changes (change_id, last_evidence)
SELECT c.id, (SELECT max(id) FROM evidence) FROM changes c
WHERE c.kind = 'keep' AND c.id NOT IN (SELECT change_id FROM tidyings) AND EXISTS (
    SELECT 1 FROM evidence e JOIN jobs j ON j.id = e.job_id WHERE e.change_id = c.id AND e.kind IN ('said', 'accepted')
    AND (j.builtin OR NOT EXISTS (SELECT 1 FROM model_calls WHERE job_id = j.id))
);

-- Keyed hashes of the values that were masked, by which they are known again. The key is not in the database.
CREATE TABLE known_secrets (hash BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- 'upgraded' stays: an earlier version made some of the fingerprints. 'unmasked' goes once its text is masked anew.
INSERT INTO marks SELECT value, 0 FROM json_each('["upgraded", "unmasked"]')
WHERE EXISTS (SELECT 1 FROM sqlite_sequence WHERE name IN ('messages', 'memories', 'changes', 'passages', 'schedules'));

-- When a reminder was due that the person has not been shown yet.
ALTER TABLE schedules ADD COLUMN unseen INTEGER;

-- A memory dated in the future replaced all that was said after it. It was said by the time that it was kept.
CREATE TEMP TABLE misdated AS
SELECT id FROM memories WHERE CAST(strftime('%s') AS INTEGER) * 1000 + 1000 BETWEEN kept_at AND said_at;
UPDATE memories SET said_at = kept_at WHERE id IN misdated;
UPDATE memories SET replaced_by = (
    SELECT later.id FROM memory_slots a JOIN memory_slots b USING (contest) JOIN memories later ON later.id = b.memory_id
    WHERE a.memory_id = memories.id
      AND (later.said_at, later.number) > (ifnull(memories.said_at, memories.kept_at), memories.number)
    ORDER BY later.said_at, later.number LIMIT 1
) WHERE (said_at IS NOT NULL OR replaced_by IN misdated AND slots NOT LIKE '%"same as %') AND id IN (
    SELECT b.memory_id FROM memory_slots a JOIN memory_slots b USING (contest) WHERE a.memory_id IN misdated
);
DROP TABLE misdated;

-- What only the person may see, where no change or memory says so by itself.
CREATE TABLE suppressions (
    id              INTEGER PRIMARY KEY,
    cause           TEXT NOT NULL,
    change_id       INTEGER REFERENCES changes ON DELETE CASCADE,  -- it holds only while this waits
    -- What it hides: one of these four.
    conversation_id INTEGER REFERENCES conversations ON DELETE CASCADE,
    message_id      INTEGER REFERENCES messages ON DELETE CASCADE,
    memory_id       TEXT REFERENCES memories (id) ON DELETE CASCADE,
    hashes          TEXT,  -- a key, then the keyed hash of each stem of a claim whose words are not stored
    sentence        TEXT NOT NULL DEFAULT '',  -- of that message; empty for all of it
    claim           TEXT NOT NULL DEFAULT '',  -- the clauses of that sentence that make it a life fact
    said_in         TEXT NOT NULL DEFAULT '',  -- beside `hashes`: the source's id of the conversation, if it is known
    CHECK ((conversation_id IS NOT NULL) + (message_id IS NOT NULL) + (memory_id IS NOT NULL) + (hashes IS NOT NULL) = 1)
) STRICT;
CREATE INDEX suppressions_by_cause ON suppressions (cause);
CREATE INDEX suppressions_by_change ON suppressions (change_id) WHERE change_id IS NOT NULL;
CREATE INDEX suppressions_by_conversation ON suppressions (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX suppressions_by_message ON suppressions (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX suppressions_by_memory ON suppressions (memory_id) WHERE memory_id IS NOT NULL;
CREATE INDEX suppressions_by_hashes ON suppressions (hashes) WHERE hashes IS NOT NULL;

-- The copy of a sentence goes when the sentence does.
CREATE TRIGGER suppressed_sentence_erased AFTER UPDATE OF text ON messages BEGIN
    DELETE FROM suppressions WHERE message_id = new.id AND sentence != '' AND NOT instr(new.text, sentence);
END;

-- Jobs in the archive that have not been read for life facts yet. Until then only the person gets their messages.
CREATE TABLE unscreened (
    job_id    INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    rearchive INTEGER NOT NULL DEFAULT 0 CHECK (rearchive IN (0, 1))  -- format 9 cut sentences out, or held it back
) STRICT;
CREATE INDEX jobs_to_rearchive ON unscreened (job_id) WHERE rearchive;
INSERT INTO unscreened SELECT id, 1 FROM jobs WHERE state IN ('review', 'done', 'rejected');

-- The wordings that an edit replaced. Each was stored after the memory that it is a version of, and said before it.
INSERT INTO suppressions (cause, memory_id)
SELECT DISTINCT 'edited', old.id FROM memories old CROSS JOIN json_each(old.slots) slot
CROSS JOIN memories m ON m.id = substr(slot.value, 12)
WHERE slot.value LIKE 'version of %' AND old.number > m.number AND old.replaced_by IS NOT NULL
  AND ifnull(old.said_at < m.said_at, 1) AND m.id IN (SELECT memory_id FROM decisions WHERE verb = 'edited');

CREATE INDEX private_memories ON memories (id) WHERE scope = 'private';
CREATE INDEX agents_evidence ON evidence (conversation) WHERE kind = 'agent';
DROP VIEW withheld_memories;

-- Where the sentences start that were hidden from the model that read this passage, as a JSON array.
-- NULL if all of it was.
ALTER TABLE summarised ADD COLUMN hidden TEXT DEFAULT '[]';

-- Rows were deleted whose text may still be in the file's unused space, or in its log.
CREATE TABLE compactions (
    id        INTEGER PRIMARY KEY,
    due_at    INTEGER NOT NULL,
    rewritten INTEGER NOT NULL DEFAULT 0 CHECK (rewritten IN (0, 1))  -- only the log is left to empty
) STRICT;
INSERT INTO compactions (due_at)
SELECT 0 FROM marks WHERE name LIKE 'off record in the %' UNION SELECT 0 FROM accounts WHERE residue_since IS NOT NULL;
DELETE FROM marks WHERE name LIKE 'off record in the %';
ALTER TABLE accounts DROP COLUMN residue_since;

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
INSERT OR REPLACE INTO open_requests
SELECT c.source, c.external_id, m.speaker, o.reach, m.said_at, NULL
FROM off_record o JOIN messages m ON m.id = o.message_id JOIN conversations c ON c.id = m.conversation_id;
DROP TABLE off_record;
-- With no time to go by, it would cover the whole conversation if that were imported again.
CREATE TRIGGER undated_request_ends AFTER DELETE ON conversations BEGIN
    DELETE FROM open_requests WHERE source = old.source AND conversation = old.external_id AND since IS NULL;
END;

-- The last message that was read for requests. Format 9 read each as it learned it.
INSERT INTO marks SELECT 'requests read', ifnull(
    (SELECT min(id) - 1 FROM messages WHERE job_id IS NULL
     OR job_id IN (SELECT id FROM jobs WHERE state IN ('queued', 'consent', 'learning', 'failed'))),
    (SELECT ifnull(max(id), 0) FROM messages)
);

-- A proposal may be approved while a request to forget its words waits. The request then covers that memory too.
CREATE TRIGGER request_covers_new_memory AFTER UPDATE OF memory_id ON evidence WHEN new.memory_id IS NOT NULL BEGIN
    INSERT INTO suppressions (cause, change_id, memory_id)
    SELECT DISTINCT 'request', change_id, new.memory_id FROM suppressions
    WHERE change_id IS NOT NULL AND (
        message_id = new.message_id AND (sentence = '' OR instr(sentence, new.quote) OR instr(new.quote, sentence))
        OR conversation_id = (SELECT conversation_id FROM messages WHERE id = new.message_id)
    );
END;

-- Conversations were once granted unasked. Such a grant goes without them until the person says yes or no.
ALTER TABLE grants ADD COLUMN archive_unanswered INTEGER NOT NULL DEFAULT 0 CHECK (archive_unanswered IN (0, 1));
UPDATE grants SET archive_unanswered = archive AND token_hash IS NULL AND revoked_at IS NULL, archive = 0;
