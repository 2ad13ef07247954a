-- The file was read by a version that lost some kinds of message. It is read once more, for those alone.
ALTER TABLE cursors ADD COLUMN reread INTEGER NOT NULL DEFAULT 0 CHECK (reread IN (0, 1));
UPDATE cursors SET reread = 1;

-- Until then, nothing tells whether the person has named a Claude Code session.
UPDATE cursors SET position = json_set(position, '$.state.named', 1)
WHERE source = 'claude-code' AND position IS NOT NULL;

-- It may have been stored after later messages of its conversation, so its time gives its place.
ALTER TABLE messages ADD COLUMN late INTEGER NOT NULL DEFAULT 0 CHECK (late IN (0, 1));
