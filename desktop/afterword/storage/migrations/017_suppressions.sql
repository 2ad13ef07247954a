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
