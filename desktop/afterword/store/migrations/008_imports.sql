-- An import is one batch, which can be reviewed, cancelled and taken back as a whole.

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

-- The person went off the record at this message, and what they say next is still to come.
CREATE TABLE off_record (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    reach      TEXT NOT NULL CHECK (reach IN ('next', 'onward'))
) STRICT;
