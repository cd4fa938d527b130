-- How far a mailbox has been read.
CREATE TABLE mailboxes (
    name     TEXT PRIMARY KEY,
    validity INTEGER NOT NULL, -- IMAP's UIDVALIDITY
    uid      INTEGER NOT NULL,
    floor    INTEGER NOT NULL,
    latest   INTEGER NOT NULL
) WITHOUT ROWID;

-- What a reply needs to join a thread, for the latest threads.
CREATE TABLE mail_threads (
    id      INTEGER PRIMARY KEY,
    key     BLOB NOT NULL UNIQUE,
    scope   TEXT NOT NULL,
    session TEXT NOT NULL,
    title   TEXT NOT NULL,
    refs    BLOB NOT NULL -- Message-IDs with spaces between, the latest last
);
