-- A destination is where a model runs: a server's origin, or the name of an agent that runs headless.

-- A rule that approves sending holds for one destination only.
ALTER TABLE rules ADD COLUMN destination TEXT
    CHECK ((destination IS NOT NULL) = (about = 'sending' AND action = 'approve'));

-- No model sees this job: the person chose the built-in curator for it.
ALTER TABLE jobs ADD COLUMN builtin INTEGER NOT NULL DEFAULT 0 CHECK (builtin IN (0, 1));

-- What the person was asked about a job, and whether they agreed.
CREATE TABLE consents (
    job_id      INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    destination TEXT NOT NULL,
    tokens      INTEGER NOT NULL,  -- an estimate
    allowed     INTEGER NOT NULL DEFAULT 0 CHECK (allowed IN (0, 1))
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

-- While there is a row for the chosen model, nothing calls it.
CREATE TABLE model_holds (
    setup  TEXT PRIMARY KEY,  -- the settings that it is about
    title  TEXT NOT NULL,
    action TEXT NOT NULL,
    until  INTEGER            -- NULL: until the person acts
) STRICT;

-- The servers that have a key in the keyring, so that no other needs a keyring at all.
CREATE TABLE model_keys (
    server TEXT PRIMARY KEY
) STRICT;
