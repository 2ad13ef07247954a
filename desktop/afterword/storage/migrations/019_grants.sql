-- Conversations were once granted unasked. Such a grant goes without them until the person says yes or no.
ALTER TABLE grants ADD COLUMN archive_unanswered INTEGER NOT NULL DEFAULT 0 CHECK (archive_unanswered IN (0, 1));
UPDATE grants SET archive_unanswered = archive AND token_hash IS NULL AND revoked_at IS NULL, archive = 0;
