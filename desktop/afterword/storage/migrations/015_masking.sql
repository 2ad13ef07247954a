-- Keyed hashes of the values that were masked, by which they are known again. The key is not in the database.
CREATE TABLE known_secrets (hash BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- 'upgraded' stays: an earlier version made some of the fingerprints. 'unmasked' goes once its text is masked anew.
INSERT INTO marks SELECT value, 0 FROM json_each('["upgraded", "unmasked"]')
WHERE EXISTS (SELECT 1 FROM sqlite_sequence WHERE name IN ('messages', 'memories', 'changes', 'passages', 'schedules'));
