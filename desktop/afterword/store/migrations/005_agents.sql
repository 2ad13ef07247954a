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
    revoked_at   INTEGER
) STRICT;
CREATE UNIQUE INDEX one_grant_per_agent ON grants (agent) WHERE token_hash IS NULL;
CREATE UNIQUE INDEX one_grant_per_mailbox ON grants (mailbox) WHERE revoked_at IS NULL;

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
    UNIQUE (agent, conversation)
) STRICT;
CREATE INDEX ledgers_by_client ON ledgers (client) WHERE client IS NOT NULL;

-- What a conversation has been sent. Keys hold no text.
CREATE TABLE ledger_entries (
    ledger_id INTEGER NOT NULL REFERENCES ledgers ON DELETE CASCADE,
    key       TEXT NOT NULL,
    PRIMARY KEY (ledger_id, key)
) STRICT, WITHOUT ROWID;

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

CREATE INDEX recent_passages ON passages (project_id, said_at) WHERE project_id IS NOT NULL;
