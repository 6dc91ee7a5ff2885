-- docs/reference/history.md explains these tables. Times are microseconds since 1970.

-- +goose Up
CREATE TABLE run (
    run          text   NOT NULL COLLATE "C",
    parent       text   NOT NULL COLLATE "C",
    root         text   NOT NULL COLLATE "C",
    kind         text   NOT NULL,
    namespace    text   NOT NULL,
    job          text   NOT NULL COLLATE "C",
    uri          text   NOT NULL,
    flow         text   NOT NULL,
    stage        text   NOT NULL,
    uses         text   NOT NULL,
    mode         text   NOT NULL,
    environment  text   NOT NULL,
    trace_id     text   NOT NULL,
    state        text   NOT NULL,
    error        text   NOT NULL,
    started      bigint NOT NULL,
    seen         bigint NOT NULL,
    ended        bigint NOT NULL,
    session      bigint NOT NULL,
    lineage      text   NOT NULL,
    outer_parent text   NOT NULL,
    outer_root   text   NOT NULL,
    inputs       bigint NOT NULL,
    passed       bigint NOT NULL,
    added        bigint NOT NULL,
    updated      bigint NOT NULL,
    unchanged    bigint NOT NULL,
    stale        bigint NOT NULL,
    deleted      bigint NOT NULL,
    filtered     bigint NOT NULL,
    rejected     bigint NOT NULL,
    outputs      bigint NOT NULL,
    removals     bigint NOT NULL,
    PRIMARY KEY (run)
);
CREATE INDEX run_parent ON run (parent, started);
CREATE INDEX run_job ON run (job, started);
CREATE INDEX run_ended ON run (ended);

CREATE TABLE run_state (
    run     text   NOT NULL COLLATE "C",
    step    bigint NOT NULL,
    state   text   NOT NULL,
    entered bigint NOT NULL,
    PRIMARY KEY (run, step)
);

CREATE TABLE run_source (
    run          text   NOT NULL COLLATE "C",
    source       text   NOT NULL COLLATE "C",
    size         bigint NOT NULL,
    fell_from    bigint NOT NULL,
    inputs       bigint NOT NULL,
    passed       bigint NOT NULL,
    added        bigint NOT NULL,
    updated      bigint NOT NULL,
    unchanged    bigint NOT NULL,
    stale        bigint NOT NULL,
    deleted      bigint NOT NULL,
    filtered     bigint NOT NULL,
    rejected     bigint NOT NULL,
    outputs      bigint NOT NULL,
    removals     bigint NOT NULL,
    PRIMARY KEY (run, source)
);

CREATE TABLE run_dataset (
    run       text   NOT NULL COLLATE "C",
    role      text   NOT NULL,
    namespace text   NOT NULL,
    name      text   NOT NULL COLLATE "C",
    records   bigint NOT NULL,
    digest    text   NOT NULL,
    PRIMARY KEY (run, role, namespace, name)
);

CREATE TABLE run_metric (
    run   text   NOT NULL COLLATE "C",
    name  text   NOT NULL,
    value bigint NOT NULL,
    PRIMARY KEY (run, name)
);

-- Flows that share a database each keep their runs for as long as they last said.
-- So do lone stages, which have no flow: jobs is how the names of theirs begin.
CREATE TABLE run_retention (
    flow     text   NOT NULL,
    jobs     text   NOT NULL,
    keep_for bigint NOT NULL,
    PRIMARY KEY (flow, jobs)
);

-- The OpenLineage events that wait for each destination, and who is sending them.
CREATE TABLE lineage_event (
    destination text   NOT NULL,
    stamp       bigint NOT NULL,
    event       text   NOT NULL,
    PRIMARY KEY (destination, stamp)
);

CREATE TABLE lineage_sender (
    destination text   NOT NULL PRIMARY KEY,
    session     bigint NOT NULL
);

-- What harvest explain needs rides on rows that are written anyway.
ALTER TABLE record ADD COLUMN trail text NOT NULL DEFAULT '';
ALTER TABLE original ADD COLUMN last_stale bigint NOT NULL DEFAULT 0;
-- Only targets that give ids of their own pay for this.
CREATE INDEX document_ref ON document (ref) WHERE ref <> '';

-- Documents that were removed, and refs that an update replaced.
CREATE TABLE former_document (
    id      text   NOT NULL COLLATE "C",
    target  bigint NOT NULL,
    attempt bigint NOT NULL,
    source  text   NOT NULL COLLATE "C",
    origin  text   NOT NULL COLLATE "C",
    ref     text   NOT NULL,
    fate    text   NOT NULL,
    PRIMARY KEY (id, target, attempt)
);
CREATE INDEX former_document_origin ON former_document (origin);
CREATE INDEX former_document_ref ON former_document (ref) WHERE ref <> '';
CREATE INDEX former_document_attempt ON former_document (attempt);
