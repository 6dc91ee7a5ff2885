-- docs/reference/history.md explains these tables. Times are microseconds since 1970.

-- +goose Up
CREATE TABLE run (
    run          TEXT    NOT NULL,
    parent       TEXT    NOT NULL,
    root         TEXT    NOT NULL,
    kind         TEXT    NOT NULL,
    namespace    TEXT    NOT NULL,
    job          TEXT    NOT NULL,
    uri          TEXT    NOT NULL,
    flow         TEXT    NOT NULL,
    stage        TEXT    NOT NULL,
    uses         TEXT    NOT NULL,
    mode         TEXT    NOT NULL,
    environment  TEXT    NOT NULL,
    trace_id     TEXT    NOT NULL,
    state        TEXT    NOT NULL,
    error        TEXT    NOT NULL,
    started      INTEGER NOT NULL,
    seen         INTEGER NOT NULL,
    ended        INTEGER NOT NULL,
    session      INTEGER NOT NULL,
    lineage      TEXT    NOT NULL,
    outer_parent TEXT    NOT NULL,
    outer_root   TEXT    NOT NULL,
    inputs       INTEGER NOT NULL,
    passed       INTEGER NOT NULL,
    added        INTEGER NOT NULL,
    updated      INTEGER NOT NULL,
    unchanged    INTEGER NOT NULL,
    stale        INTEGER NOT NULL,
    deleted      INTEGER NOT NULL,
    filtered     INTEGER NOT NULL,
    rejected     INTEGER NOT NULL,
    outputs      INTEGER NOT NULL,
    removals     INTEGER NOT NULL,
    PRIMARY KEY (run)
);
CREATE INDEX run_parent ON run (parent, started);
CREATE INDEX run_job ON run (job, started);
CREATE INDEX run_ended ON run (ended);

CREATE TABLE run_state (
    run     TEXT    NOT NULL,
    step    INTEGER NOT NULL,
    state   TEXT    NOT NULL,
    entered INTEGER NOT NULL,
    PRIMARY KEY (run, step)
) WITHOUT ROWID;

CREATE TABLE run_source (
    run          TEXT    NOT NULL,
    source       TEXT    NOT NULL,
    size         INTEGER NOT NULL,
    fell_from    INTEGER NOT NULL,
    inputs       INTEGER NOT NULL,
    passed       INTEGER NOT NULL,
    added        INTEGER NOT NULL,
    updated      INTEGER NOT NULL,
    unchanged    INTEGER NOT NULL,
    stale        INTEGER NOT NULL,
    deleted      INTEGER NOT NULL,
    filtered     INTEGER NOT NULL,
    rejected     INTEGER NOT NULL,
    outputs      INTEGER NOT NULL,
    removals     INTEGER NOT NULL,
    PRIMARY KEY (run, source)
) WITHOUT ROWID;

CREATE TABLE run_dataset (
    run       TEXT    NOT NULL,
    role      TEXT    NOT NULL,
    namespace TEXT    NOT NULL,
    name      TEXT    NOT NULL,
    records   INTEGER NOT NULL,
    digest    TEXT    NOT NULL,
    PRIMARY KEY (run, role, namespace, name)
) WITHOUT ROWID;

CREATE TABLE run_metric (
    run   TEXT    NOT NULL,
    name  TEXT    NOT NULL,
    value INTEGER NOT NULL,
    PRIMARY KEY (run, name)
) WITHOUT ROWID;

-- Flows that share a database each keep their runs for as long as they last said.
-- So do lone stages, which have no flow: jobs is how the names of theirs begin.
CREATE TABLE run_retention (
    flow     TEXT    NOT NULL,
    jobs     TEXT    NOT NULL,
    keep_for INTEGER NOT NULL,
    PRIMARY KEY (flow, jobs)
);

-- The OpenLineage events that wait for each destination, and who is sending them.
CREATE TABLE lineage_event (
    destination TEXT    NOT NULL,
    stamp       INTEGER NOT NULL,
    event       TEXT    NOT NULL,
    PRIMARY KEY (destination, stamp)
);

CREATE TABLE lineage_sender (
    destination TEXT    NOT NULL PRIMARY KEY,
    session     INTEGER NOT NULL
);

-- What harvest explain needs rides on rows that are written anyway.
ALTER TABLE record ADD COLUMN trail TEXT NOT NULL DEFAULT '';
ALTER TABLE original ADD COLUMN last_stale INTEGER NOT NULL DEFAULT 0;
-- Only targets that give ids of their own pay for this.
CREATE INDEX document_ref ON document (ref) WHERE ref <> '';

-- Documents that were removed, and refs that an update replaced.
CREATE TABLE former_document (
    id      TEXT    NOT NULL,
    target  INTEGER NOT NULL,
    attempt INTEGER NOT NULL,
    source  TEXT    NOT NULL,
    origin  TEXT    NOT NULL,
    ref     TEXT    NOT NULL,
    fate    TEXT    NOT NULL,
    PRIMARY KEY (id, target, attempt)
) WITHOUT ROWID;
CREATE INDEX former_document_origin ON former_document (origin);
CREATE INDEX former_document_ref ON former_document (ref) WHERE ref <> '';
CREATE INDEX former_document_attempt ON former_document (attempt);
