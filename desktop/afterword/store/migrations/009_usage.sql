-- How many memories agents were given on each local day. Deliveries are soon dropped; these counts hold no text, and stay.
CREATE TABLE daily_use (
    day      TEXT PRIMARY KEY,
    memories INTEGER NOT NULL CHECK (memories > 0)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER count_use AFTER INSERT ON delivery_parts WHEN new.memory_id IS NOT NULL BEGIN
    INSERT INTO daily_use (day, memories)
    SELECT date(at / 1000, 'unixepoch', 'localtime'), 1 FROM deliveries WHERE id = new.delivery_id
    ON CONFLICT DO UPDATE SET memories = memories + 1;
END;

CREATE INDEX memories_by_keeping ON memories (kept_at, replaced_by);
