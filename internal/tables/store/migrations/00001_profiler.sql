-- +goose Up
-- Times are Unix seconds, and 0 where there is none.
CREATE TABLE profiler_sources (
    name       TEXT PRIMARY KEY,
    settings   TEXT NOT NULL,   -- a fingerprint of the receiver's config
    indexed_at BIGINT NOT NULL, -- when an index last ended
    index_due  BIGINT NOT NULL,
    tables     BIGINT NOT NULL
);

CREATE TABLE profiler_tables (
    id          BIGINT PRIMARY KEY, -- a hash of the next three
    source      TEXT NOT NULL,
    schema_name TEXT NOT NULL,
    name        TEXT NOT NULL,
    status      TEXT NOT NULL,      -- pending, profiled, skipped or dropped
    reason      TEXT NOT NULL,      -- why it is skipped, or was last not measured
    due         BIGINT NOT NULL,    -- when to look at it next; or when it was dropped
    version     BIGINT NOT NULL,    -- rises with each change, so that only one of two writers wins
    definition  TEXT NOT NULL,      -- JSON: its kind and columns
    progress    TEXT NOT NULL,      -- JSON
    profile     TEXT NOT NULL       -- JSON
);

CREATE INDEX profiler_tables_by_name ON profiler_tables (source, schema_name, name);
CREATE INDEX profiler_tables_by_due ON profiler_tables (source, due) WHERE status <> 'dropped';

CREATE TABLE profiler_points (
    table_id BIGINT NOT NULL,
    time     BIGINT NOT NULL, -- the end of its window
    figures  BYTEA NOT NULL,  -- a big-endian double for each of the series in progress; NaN for a gap
    PRIMARY KEY (table_id, time)
);

CREATE TABLE profiler_alerts (
    id          TEXT PRIMARY KEY,
    table_id    BIGINT NOT NULL,
    column_name TEXT NOT NULL,
    metric      TEXT NOT NULL,
    opened      BIGINT NOT NULL, -- the times of points
    resolved    BIGINT NOT NULL,
    summary     TEXT NOT NULL,
    digests     TEXT NOT NULL,   -- of an enum's new values, with commas between
    feedback    TEXT NOT NULL    -- empty, expected or real
);

CREATE INDEX profiler_alerts_by_table ON profiler_alerts (table_id, opened);
