-- What transform-window keeps. Times are milliseconds since 1970.

-- +goose Up
-- stage is the clock's stamp when the row was made. Copies of a stage take
-- turns by raising revision. Windows that start before horizon are forgotten.
-- resent is the flow's last change as of when the empty totals were last made
-- due, or -1 if a source has since sent its records again.
-- recount is the revision that began to count again, or 0 once all has come.
CREATE TABLE window_stage (
    stage       bigint PRIMARY KEY,
    name        text   NOT NULL UNIQUE,
    first_name  text   NOT NULL,
    settings    text   NOT NULL,
    revision    bigint NOT NULL,
    horizon     bigint NOT NULL,
    resent      bigint NOT NULL DEFAULT 0,
    recount     bigint NOT NULL DEFAULT 0,
    last_rename bigint NOT NULL
);

-- What each record adds. The row whose id is empty is that of the origin's own
-- id, and its columns from complete_as_of on speak for the whole origin.
CREATE TABLE window_share (
    stage          bigint NOT NULL,
    source         text   NOT NULL COLLATE "C",
    origin         text   NOT NULL COLLATE "C",
    id             text   NOT NULL COLLATE "C",
    as_of          bigint NOT NULL,
    stamp          bigint NOT NULL,
    part           text   NOT NULL,
    start          bigint NOT NULL,
    key_list       text   NOT NULL,
    amount         text   NOT NULL,
    needed_until   bigint NOT NULL,
    complete_as_of bigint NOT NULL,
    complete_stamp bigint NOT NULL,
    parts          text   NOT NULL,
    has_others     bigint NOT NULL,
    PRIMARY KEY (stage, source, origin, id)
) WITH (fillfactor = 70);

-- due is the revision of the last change, or 0 once that has been queued.
-- id is empty until a result may have been sent. From then on the row stays
-- when it has no records, so that its deletion can be sent again.
CREATE TABLE window_total (
    stage     bigint NOT NULL,
    start     bigint NOT NULL,
    group_key text   NOT NULL COLLATE "C",
    id        text   NOT NULL,
    records   bigint NOT NULL,
    amounts   bigint NOT NULL,
    total     text   NOT NULL,
    due       bigint NOT NULL,
    filtered  bigint NOT NULL,
    PRIMARY KEY (stage, start, group_key)
);
CREATE INDEX window_total_due ON window_total (stage, start, group_key) WHERE due <> 0;
