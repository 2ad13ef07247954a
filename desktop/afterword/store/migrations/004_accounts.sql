-- What we know of Context Use servers. No token and no memory's text is here: only addresses and hashes.
-- These tables describe the server as it is now, so restoring a backup keeps them as they are.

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
    retry_at       INTEGER,
    residue_since  INTEGER  -- rows that may hold forgotten text were deleted, and the file has not been rewritten yet
) STRICT;
CREATE UNIQUE INDEX one_account_in_use ON accounts (state != 'disconnected') WHERE state != 'disconnected';

-- Projects that are shared besides what `share` covers.
CREATE TABLE account_projects (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    PRIMARY KEY (account_id, project_id)
) STRICT, WITHOUT ROWID;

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
    PRIMARY KEY (account_id, address)
) STRICT, WITHOUT ROWID;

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
