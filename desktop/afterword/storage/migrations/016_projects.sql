-- When a reminder was due that the person has not been shown yet.
ALTER TABLE schedules ADD COLUMN unseen INTEGER;

-- A memory dated in the future replaced all that was said after it. It was said by the time that it was kept.
CREATE TEMP TABLE misdated AS
SELECT id FROM memories WHERE CAST(strftime('%s') AS INTEGER) * 1000 + 1000 BETWEEN kept_at AND said_at;
UPDATE memories SET said_at = kept_at WHERE id IN misdated;
UPDATE memories SET replaced_by = (
    SELECT later.id FROM memory_slots a JOIN memory_slots b USING (contest) JOIN memories later ON later.id = b.memory_id
    WHERE a.memory_id = memories.id
      AND (later.said_at, later.number) > (ifnull(memories.said_at, memories.kept_at), memories.number)
    ORDER BY later.said_at, later.number LIMIT 1
) WHERE (said_at IS NOT NULL OR replaced_by IN misdated AND slots NOT LIKE '%"same as %') AND id IN (
    SELECT b.memory_id FROM memory_slots a JOIN memory_slots b USING (contest) WHERE a.memory_id IN misdated
);
DROP TABLE misdated;
