-- What the built-in curator proposed up to format 9, when it reworded sentences and took much that does not last.
CREATE TABLE old_changes (
    change_id     INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
    last_evidence INTEGER NOT NULL,  -- any later quote means that it was said again, or edited, since then
    verdict       TEXT CHECK (verdict IN ('stays', 'not-lasting', 'not-typed'))  -- NULL until it is rechecked
) STRICT;
INSERT INTO old_changes (change_id, last_evidence)
SELECT c.id, (SELECT max(id) FROM evidence) FROM changes c
WHERE c.kind = 'keep' AND c.id NOT IN (SELECT change_id FROM tidyings) AND EXISTS (
    SELECT 1 FROM evidence e JOIN jobs j ON j.id = e.job_id WHERE e.change_id = c.id AND e.kind IN ('said', 'accepted')
    AND (j.builtin OR NOT EXISTS (SELECT 1 FROM model_calls WHERE job_id = j.id))
);
