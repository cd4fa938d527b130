-- What a messenger's adapter must remember over a restart, such as how far it has read.
CREATE TABLE kept (
    channel TEXT NOT NULL,
    key     TEXT NOT NULL,
    value   TEXT NOT NULL, -- JSON, which is the adapter's own
    expires INTEGER NOT NULL,
    PRIMARY KEY (channel, key)
) WITHOUT ROWID;
CREATE INDEX kept_by_expiry ON kept (expires);
