-- What was said before this moment is not read. NULL: everything is.
ALTER TABLE sources ADD COLUMN since INTEGER;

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
    PRIMARY KEY (source, path),
    CHECK ((damage IS NULL) = (damaged_at IS NULL))
) STRICT, WITHOUT ROWID;
CREATE INDEX strange_files ON cursors (source) WHERE strange > 0;
CREATE INDEX damaged_files ON cursors (source, damaged_at) WHERE damage IS NOT NULL;
