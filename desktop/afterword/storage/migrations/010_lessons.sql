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
