-- docs/architecture.md explains these tables.

-- +goose Up
CREATE TABLE feed (
    feed           bigint PRIMARY KEY,
    source         text   NOT NULL,
    reader         text   NOT NULL,
    sweep_due      bigint NOT NULL DEFAULT 0,
    held           bigint NOT NULL DEFAULT 0,
    confirmed      bigint NOT NULL DEFAULT 0,
    held_list      bigint NOT NULL DEFAULT 0,
    confirmed_list bigint NOT NULL DEFAULT 0,
    UNIQUE (source, reader)
);

CREATE TABLE held_id (
    feed   bigint NOT NULL,
    list   bigint NOT NULL,
    origin text   NOT NULL COLLATE "C",
    as_of  bigint NOT NULL,
    PRIMARY KEY (feed, list, origin)
);

CREATE TABLE unsent (
    feed   bigint NOT NULL,
    as_of  bigint NOT NULL,
    origin text   NOT NULL COLLATE "C",
    PRIMARY KEY (feed, as_of)
);

CREATE TABLE listing (
    feed     bigint NOT NULL,
    name     text   NOT NULL COLLATE "C",
    position text   NOT NULL,
    terms    text   NOT NULL,
    began    bigint NOT NULL,
    complete bigint NOT NULL,
    touched  bigint NOT NULL,
    PRIMARY KEY (feed, name)
);

CREATE TABLE original (
    feed      bigint NOT NULL,
    origin    text   NOT NULL COLLATE "C",
    state     bigint NOT NULL,
    as_of     bigint NOT NULL,
    dated     bigint NOT NULL,
    is_dated  bigint NOT NULL,
    harvested bigint NOT NULL,
    digest    text   NOT NULL,
    holders   text   NOT NULL,
    pack      bigint NOT NULL,
    slot      bigint NOT NULL,
    PRIMARY KEY (feed, origin)
) WITH (fillfactor = 70);
CREATE INDEX original_gone ON original (feed) WHERE state <> 0;

CREATE TABLE original_pack (
    pack    bigint PRIMARY KEY,
    feed    bigint NOT NULL,
    records bigint NOT NULL,
    live    bigint NOT NULL
);
CREATE INDEX original_pack_feed ON original_pack (feed, pack);

CREATE TABLE original_block (
    pack  bigint PRIMARY KEY,
    block bytea  NOT NULL
);
-- Blocks are compressed already.
ALTER TABLE original_block ALTER block SET STORAGE EXTERNAL;

CREATE TABLE stage (
    flow     text   NOT NULL,
    name     text   NOT NULL COLLATE "C",
    sources  text   NOT NULL,
    recipe   text   NOT NULL,
    files    text   NOT NULL,
    target   bigint NOT NULL,
    outside  bigint NOT NULL DEFAULT 0, -- 1 if it writes a queue outside its flow
    changed  bigint NOT NULL,
    refilled bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (flow, name)
);
