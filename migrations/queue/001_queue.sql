-- +goose Up

-- The queues that hold a message.
CREATE TABLE queue (
    name  TEXT    PRIMARY KEY,
    depth INTEGER NOT NULL
) WITHOUT ROWID;

-- Messages sent together to one queue, encoded as pkg/queue/sqlite/pack.go
-- describes. A pack is written once, and deleted with its last span.
-- Its id is when its first message arrived, in microseconds since 1970.
CREATE TABLE pack (
    id       INTEGER PRIMARY KEY,
    messages BLOB    NOT NULL
);

-- A run of unacknowledged messages in a pack, from index start. sizes has the
-- length of each body in four bytes, big-endian, so that a batch can be claimed
-- without reading the pack. consumer is 0 while the messages wait.
CREATE TABLE span (
    queue    TEXT    NOT NULL,
    pack     INTEGER NOT NULL,
    start    INTEGER NOT NULL,
    consumer INTEGER NOT NULL,
    sizes    BLOB    NOT NULL,
    PRIMARY KEY (queue, pack, start)
) WITHOUT ROWID;
CREATE INDEX span_claimed ON span (consumer) WHERE consumer <> 0;

-- A consumer is alive while the lock file named after its id is held.
CREATE TABLE consumer (
    id      INTEGER PRIMARY KEY,
    pattern TEXT    NOT NULL
);

-- The latest arrival, so that order survives a clock that is set back.
CREATE TABLE arrival (latest INTEGER NOT NULL);
INSERT INTO arrival VALUES (0);
