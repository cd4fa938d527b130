-- Derived from the memory files and the transcript. Whoever deletes a message or a fact,
-- or changes a message's text, takes it out of all this by the triggers below.

CREATE TABLE memory_files (
    scope    TEXT NOT NULL,
    file     TEXT NOT NULL,
    stamp    TEXT NOT NULL,
    passages BLOB, -- a hash and an id for each of its rows in facts
    UNIQUE (scope, file)
);

-- The passages of the memory files.
CREATE TABLE facts (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    scope    TEXT NOT NULL,
    file     TEXT NOT NULL,
    heading  TEXT NOT NULL,
    text     TEXT NOT NULL,
    line     TEXT NOT NULL, -- with its bullet, date and source
    time     INTEGER,       -- noon of the day that it is about
    standing INTEGER NOT NULL, -- above 0, it holds for every request
    traits   INTEGER NOT NULL,
    slot     INTEGER AS (id << 11 | traits) -- a search.Slot
);
CREATE INDEX facts_by_file ON facts (scope, file, id);
CREATE INDEX facts_standing ON facts (scope, standing, id) WHERE standing > 0;
CREATE INDEX facts_by_time ON facts (scope, time, traits) WHERE time IS NOT NULL;
CREATE INDEX episodes_by_time ON messages (scope, time, traits) WHERE episode IS NULL;

-- FTS4 keeps a separate index for each "language", which here is a scope. A docid is a slot.
CREATE TABLE scopes (id INTEGER PRIMARY KEY, scope TEXT NOT NULL UNIQUE, messages INTEGER NOT NULL DEFAULT 0, facts INTEGER NOT NULL DEFAULT 0);
CREATE VIRTUAL TABLE facts_index USING fts4 (keys, id, notindexed=id, order=desc, languageid=scope, matchinfo=fts3);
CREATE VIRTUAL TABLE messages_index USING fts4 (keys, id, notindexed=id, order=desc, languageid=scope, matchinfo=fts3);
CREATE VIRTUAL TABLE facts_keys USING fts4aux (facts_index);
CREATE VIRTUAL TABLE messages_keys USING fts4aux (messages_index);

-- An embedding model, and the last message and fact that it has been given.
CREATE TABLE spaces (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    model    TEXT NOT NULL UNIQUE,
    used     INTEGER NOT NULL,
    messages INTEGER NOT NULL DEFAULT 0,
    facts    INTEGER NOT NULL DEFAULT 0,
    centre   BLOB NOT NULL
);
CREATE TABLE vectors (kind TEXT NOT NULL, slot INTEGER NOT NULL, space INTEGER NOT NULL, scope TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (kind, slot, space));
-- The signs of the vectors, up to 256 episodes to a page. Each state of a page has a random stamp; while it is out of date, that is 0 and its signs are null.
CREATE TABLE sketches (kind TEXT NOT NULL, scope TEXT NOT NULL, page INTEGER NOT NULL, space INTEGER NOT NULL, stamp INTEGER NOT NULL, signs BLOB, UNIQUE (kind, scope, page, space));

CREATE TRIGGER vector_deleted AFTER DELETE ON vectors BEGIN
    UPDATE sketches SET stamp = 0, signs = NULL WHERE kind = old.kind AND scope = old.scope AND page = old.slot >> 19 AND space = old.space;
END;
CREATE TRIGGER fact_deleted AFTER DELETE ON facts BEGIN
    DELETE FROM facts_index WHERE docid = old.slot;
    DELETE FROM vectors WHERE kind = 'facts' AND slot = old.slot;
    UPDATE scopes SET facts = facts - 1 WHERE scope = old.scope;
END;
CREATE TRIGGER message_deleted AFTER DELETE ON messages BEGIN
    DELETE FROM messages_index WHERE docid = old.slot;
    DELETE FROM vectors WHERE kind = 'messages' AND slot = old.slot;
    UPDATE scopes SET messages = messages - 1 WHERE scope = old.scope;
END;
CREATE TRIGGER message_changed AFTER UPDATE OF text ON messages WHEN new.text <> old.text BEGIN
    DELETE FROM messages_index WHERE docid = old.slot;
    DELETE FROM vectors WHERE kind = 'messages' AND slot = old.slot;
END;
