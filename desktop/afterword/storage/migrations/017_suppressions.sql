-- What only the person may see, where no change or memory says so by itself. privacy/suppressions.py writes it.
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
