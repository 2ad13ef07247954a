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
