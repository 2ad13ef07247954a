-- Search indexes. Triggers keep them true, so a deleted row leaves all of them in the same transaction.
-- A `place` is a scope as one word: personal, private, or project12.

-- Copied from the message, which is gone by the time that a cascade reaches its passages.
ALTER TABLE passages ADD COLUMN by_assistant INTEGER NOT NULL DEFAULT 0 CHECK (by_assistant IN (0, 1));
CREATE INDEX passages_by_age ON passages (said_at, scope, project_id) WHERE NOT by_assistant;
CREATE INDEX memories_by_last_day ON memories (ends_on) WHERE ends_on IS NOT NULL;
CREATE INDEX messages_by_speaker ON messages (speaker) WHERE speaker != '';

-- Assistants write far more than people do, so their words have an index apart and crowd nothing out.
CREATE VIRTUAL TABLE memory_words USING fts5 (
    text, place, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Mc Mn'"
);
CREATE VIRTUAL TABLE passage_words USING fts5 (
    text, place, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Mc Mn'"
);
CREATE VIRTUAL TABLE assistant_words USING fts5 (
    text, place, content = '', columnsize = 0,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Mc Mn'"
);

-- How many rows each index has in each place, which tells how rare a word is.
CREATE TABLE index_sizes (
    shelf TEXT NOT NULL CHECK (shelf IN ('memory', 'passage', 'assistant')),
    place TEXT NOT NULL,
    size  INTEGER NOT NULL,
    PRIMARY KEY (shelf, place)
) STRICT, WITHOUT ROWID;

-- These two views hold nothing. Inserting into one calls its trigger, as a procedure. `command` is NULL or 'delete'.
CREATE VIEW index_words (command, shelf, id, place, text) AS SELECT NULL, NULL, NULL, NULL, NULL WHERE 0;
CREATE TRIGGER index_words_call INSTEAD OF INSERT ON index_words BEGIN
    INSERT INTO memory_words (memory_words, rowid, text, place)
    SELECT new.command, new.id, new.text, new.place WHERE new.shelf = 'memory';
    INSERT INTO passage_words (passage_words, rowid, text, place)
    SELECT new.command, new.id, new.text, new.place WHERE new.shelf = 'passage';
    INSERT INTO assistant_words (assistant_words, rowid, text, place)
    SELECT new.command, new.id, new.text, new.place WHERE new.shelf = 'assistant';
    INSERT INTO index_sizes VALUES (new.shelf, new.place, iif(new.command IS NULL, 1, -1))
    ON CONFLICT DO UPDATE SET size = size + excluded.size;
END;

-- Spells text so that the tokenizer keeps C++ and C#, and takes each character of a script without spaces as a word.
-- It also takes off the accents that the tokenizer does not know. memory/search/scripts.py does the same to queries.
CREATE VIEW index_text (command, shelf, id, place, text) AS SELECT NULL, NULL, NULL, NULL, NULL WHERE 0;
CREATE TRIGGER index_text_call INSTEAD OF INSERT ON index_text BEGIN
    INSERT INTO index_words VALUES (
        new.command, new.shelf, new.id, new.place,
        replace(replace(replace(replace(replace(replace(replace(
            CASE WHEN length(new.text) != length(CAST(new.text AS BLOB))
                      AND new.text GLOB '*' || char(91, 3584, 45, 3839, 4096, 45, 4255, 6016, 45, 6143,
                                                    12352, 45, 55215, 131072, 45, 196607, 1456, 45, 1469, 1473, 1474,
                                                    1570, 1571, 1573, 1600, 1609, 1611, 45, 1618)
                                          || 'øØłŁđĐıёЁάέήίόύώΆΈΉΊΌΎΏ]*'
            THEN (
                WITH RECURSIVE letters (letter, rest) AS (
                    SELECT '', new.text UNION ALL SELECT substr(rest, 1, 1), substr(rest, 2) FROM letters WHERE rest != ''
                )
                SELECT group_concat(CASE
                    WHEN letter < 'Ø' THEN letter
                    WHEN unicode(letter) BETWEEN 3584 AND 3839    -- Thai, Lao
                    OR unicode(letter) BETWEEN 4096 AND 4255      -- Burmese
                    OR unicode(letter) BETWEEN 6016 AND 6143      -- Khmer
                    OR unicode(letter) BETWEEN 12352 AND 55215    -- Japanese, Chinese, Korean
                    OR unicode(letter) BETWEEN 131072 AND 196607 THEN ' ' || letter || ' '
                    WHEN unicode(letter) BETWEEN 1456 AND 1469 OR unicode(letter) IN (1473, 1474)  -- Hebrew marks
                    OR unicode(letter) BETWEEN 1611 AND 1618 OR unicode(letter) = 1600 THEN ''     -- Arabic marks
                    WHEN unicode(letter) IN (1570, 1571, 1573) THEN char(1575)                     -- forms of alef
                    WHEN unicode(letter) = 1609 THEN char(1610)                                    -- and of yeh
                    ELSE substr(
                        letter || 'oOlLdDiеЕαεηιουωΑΕΗΙΟΥΩ',
                        1 + instr('øØłŁđĐıёЁάέήίόύώΆΈΉΊΌΎΏ', letter), 1
                    )
                END, '') FROM letters
            ) ELSE new.text END,
            '++', 'plusplus '), 'C#', 'csharp '), 'c#', 'csharp '), 'F#', 'fsharp '), 'f#', 'fsharp '),
            'ß', 'ss'), char(65039), ' ')  -- the mark that follows an emoji would join the next word
    );
END;

-- An `item` is a passage's id, or a memory's number with a minus. Assistants' passages get no vectors.
CREATE TABLE vectors (
    serial  INTEGER PRIMARY KEY AUTOINCREMENT,
    item    INTEGER NOT NULL UNIQUE,
    place   TEXT NOT NULL,
    lengths BLOB NOT NULL CHECK (length(lengths) > 0),  -- a byte for each piece of the text: its length, up to 255
    bytes   BLOB NOT NULL                               -- each piece's vector, a signed byte for each dimension
) STRICT;
CREATE TABLE unembedded (item INTEGER PRIMARY KEY) STRICT;

-- `epoch` changes whenever a vector goes or moves, which tells a process that holds a copy to read them again.
CREATE TABLE vector_state (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    model TEXT NOT NULL,
    epoch INTEGER NOT NULL
) STRICT;
INSERT INTO vector_state VALUES (1, '', random());
CREATE TRIGGER vector_deleted AFTER DELETE ON vectors BEGIN
    UPDATE vector_state SET epoch = random();
END;
CREATE TRIGGER vector_moved AFTER UPDATE OF place ON vectors WHEN old.place != new.place BEGIN
    UPDATE vector_state SET epoch = random();
END;

CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO index_text VALUES (
        NULL, iif(new.by_assistant, 'assistant', 'passage'), new.id, new.scope || ifnull(new.project_id, ''), new.text
    );
    INSERT INTO unembedded SELECT new.id WHERE NOT new.by_assistant;
END;
CREATE TRIGGER passage_deleted AFTER DELETE ON passages BEGIN
    INSERT INTO index_text VALUES (
        'delete', iif(old.by_assistant, 'assistant', 'passage'), old.id, old.scope || ifnull(old.project_id, ''), old.text
    );
    DELETE FROM unembedded WHERE item = old.id;
    DELETE FROM vectors WHERE item = old.id;
END;
CREATE TRIGGER passage_changed AFTER UPDATE OF text, scope, project_id, by_assistant ON passages BEGIN
    INSERT INTO index_text VALUES (
        'delete', iif(old.by_assistant, 'assistant', 'passage'), old.id, old.scope || ifnull(old.project_id, ''), old.text
    ), (
        NULL, iif(new.by_assistant, 'assistant', 'passage'), new.id, new.scope || ifnull(new.project_id, ''), new.text
    );
    DELETE FROM unembedded WHERE item = old.id;
    DELETE FROM vectors WHERE item = old.id AND (old.text != new.text OR new.by_assistant);
    UPDATE vectors SET place = new.scope || ifnull(new.project_id, '') WHERE item = new.id;
    INSERT INTO unembedded SELECT new.id
    WHERE NOT new.by_assistant AND NOT EXISTS (SELECT 1 FROM vectors WHERE item = new.id);
END;

CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
    INSERT INTO index_text VALUES (
        NULL, 'memory', new.number, new.scope || ifnull(new.project_id, ''),
        new.text || ' ' || new.subject || ' ' || new.topic
    );
    INSERT INTO unembedded VALUES (-new.number);
END;
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN
    INSERT INTO index_text VALUES (
        'delete', 'memory', old.number, old.scope || ifnull(old.project_id, ''),
        old.text || ' ' || old.subject || ' ' || old.topic
    );
    DELETE FROM unembedded WHERE item = -old.number;
    DELETE FROM vectors WHERE item = -old.number;
END;
CREATE TRIGGER memory_changed AFTER UPDATE OF text, subject, topic, scope, project_id ON memories BEGIN
    INSERT INTO index_text VALUES (
        'delete', 'memory', old.number, old.scope || ifnull(old.project_id, ''),
        old.text || ' ' || old.subject || ' ' || old.topic
    ), (
        NULL, 'memory', new.number, new.scope || ifnull(new.project_id, ''),
        new.text || ' ' || new.subject || ' ' || new.topic
    );
    DELETE FROM unembedded WHERE item = -old.number;
    DELETE FROM vectors WHERE item = -old.number AND old.text != new.text;
    UPDATE vectors SET place = new.scope || ifnull(new.project_id, '') WHERE item = -new.number;
    INSERT INTO unembedded SELECT -new.number WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE item = -new.number);
END;

-- Rows from before this migration.
INSERT INTO index_text SELECT NULL, 'passage', id, scope || ifnull(project_id, ''), text FROM passages;
INSERT INTO index_text
SELECT NULL, 'memory', number, scope || ifnull(project_id, ''), text || ' ' || subject || ' ' || topic FROM memories;
INSERT INTO unembedded SELECT id FROM passages UNION ALL SELECT -number FROM memories;
UPDATE passages SET by_assistant = 1 WHERE (SELECT role FROM messages WHERE id = message_id) = 'assistant';
