-- docs/architecture.md explains these tables.

-- +goose Up
CREATE TABLE feed (
    feed           INTEGER PRIMARY KEY,
    source         TEXT    NOT NULL,
    reader         TEXT    NOT NULL,
    sweep_due      INTEGER NOT NULL DEFAULT 0,
    held           INTEGER NOT NULL DEFAULT 0,
    confirmed      INTEGER NOT NULL DEFAULT 0,
    held_list      INTEGER NOT NULL DEFAULT 0,
    confirmed_list INTEGER NOT NULL DEFAULT 0,
    UNIQUE (source, reader)
);

CREATE TABLE held_id (
    feed   INTEGER NOT NULL,
    list   INTEGER NOT NULL,
    origin TEXT    NOT NULL,
    as_of  INTEGER NOT NULL,
    PRIMARY KEY (feed, list, origin)
) WITHOUT ROWID;

CREATE TABLE unsent (
    feed   INTEGER NOT NULL,
    as_of  INTEGER NOT NULL,
    origin TEXT    NOT NULL,
    PRIMARY KEY (feed, as_of)
) WITHOUT ROWID;

CREATE TABLE listing (
    feed     INTEGER NOT NULL,
    name     TEXT    NOT NULL,
    position TEXT    NOT NULL,
    terms    TEXT    NOT NULL,
    began    INTEGER NOT NULL,
    complete INTEGER NOT NULL,
    touched  INTEGER NOT NULL,
    PRIMARY KEY (feed, name)
) WITHOUT ROWID;

-- It has rowids for the same reason as document.
CREATE TABLE original (
    feed      INTEGER NOT NULL,
    origin    TEXT    NOT NULL,
    state     INTEGER NOT NULL,
    as_of     INTEGER NOT NULL,
    dated     INTEGER NOT NULL,
    is_dated  INTEGER NOT NULL,
    harvested INTEGER NOT NULL,
    digest    TEXT    NOT NULL,
    holders   TEXT    NOT NULL,
    pack      INTEGER NOT NULL,
    slot      INTEGER NOT NULL,
    PRIMARY KEY (feed, origin)
);
CREATE INDEX original_gone ON original (feed) WHERE state <> 0;

CREATE TABLE original_pack (
    pack    INTEGER PRIMARY KEY,
    feed    INTEGER NOT NULL,
    records INTEGER NOT NULL,
    live    INTEGER NOT NULL
);
CREATE INDEX original_pack_feed ON original_pack (feed, pack);

CREATE TABLE original_block (
    pack  INTEGER PRIMARY KEY,
    block BLOB    NOT NULL
);

CREATE TABLE stage (
    flow     TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    sources  TEXT    NOT NULL,
    recipe   TEXT    NOT NULL,
    files    TEXT    NOT NULL,
    target   INTEGER NOT NULL,
    outside  INTEGER NOT NULL DEFAULT 0, -- 1 if it writes a queue outside its flow
    changed  INTEGER NOT NULL,
    refilled INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (flow, name)
);
