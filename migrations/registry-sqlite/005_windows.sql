-- What transform-window keeps. Times are milliseconds since 1970.

-- +goose Up
-- stage is the clock's stamp when the row was made. Copies of a stage take
-- turns by raising revision. Windows that start before horizon are forgotten.
-- resent is the flow's last change as of when the empty totals were last made
-- due, or -1 if a source has since sent its records again.
-- recount is the revision that began to count again, or 0 once all has come.
CREATE TABLE window_stage (
    stage       INTEGER PRIMARY KEY,
    name        TEXT    NOT NULL UNIQUE,
    first_name  TEXT    NOT NULL,
    settings    TEXT    NOT NULL,
    revision    INTEGER NOT NULL,
    horizon     INTEGER NOT NULL,
    resent      INTEGER NOT NULL DEFAULT 0,
    recount     INTEGER NOT NULL DEFAULT 0,
    last_rename INTEGER NOT NULL
) WITHOUT ROWID;

-- What each record adds. The row whose id is empty is that of the origin's own
-- id, and its columns from complete_as_of on speak for the whole origin.
CREATE TABLE window_share (
    stage          INTEGER NOT NULL,
    source         TEXT    NOT NULL,
    origin         TEXT    NOT NULL,
    id             TEXT    NOT NULL,
    as_of          INTEGER NOT NULL,
    stamp          INTEGER NOT NULL,
    part           TEXT    NOT NULL,
    start          INTEGER NOT NULL,
    key_list       TEXT    NOT NULL,
    amount         TEXT    NOT NULL,
    needed_until   INTEGER NOT NULL,
    complete_as_of INTEGER NOT NULL,
    complete_stamp INTEGER NOT NULL,
    parts          TEXT    NOT NULL,
    has_others     INTEGER NOT NULL,
    PRIMARY KEY (stage, source, origin, id)
) WITHOUT ROWID;

-- due is the revision of the last change, or 0 once that has been queued.
-- id is empty until a result may have been sent. From then on the row stays
-- when it has no records, so that its deletion can be sent again.
CREATE TABLE window_total (
    stage     INTEGER NOT NULL,
    start     INTEGER NOT NULL,
    group_key TEXT    NOT NULL,
    id        TEXT    NOT NULL,
    records   INTEGER NOT NULL,
    amounts   INTEGER NOT NULL,
    total     TEXT    NOT NULL,
    due       INTEGER NOT NULL,
    filtered  INTEGER NOT NULL,
    PRIMARY KEY (stage, start, group_key)
) WITHOUT ROWID;
CREATE INDEX window_total_due ON window_total (stage, start, group_key) WHERE due <> 0;
