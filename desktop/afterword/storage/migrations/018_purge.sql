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
