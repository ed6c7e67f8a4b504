-- +goose Up
-- One row. Every change locks it and raises serial, so changes have one order, and a
-- replica catches up by reading the rows with a higher serial than it has seen.
CREATE TABLE schema_registry (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    id       TEXT NOT NULL,   -- what a lake is bound to
    epoch    TEXT NOT NULL,   -- changes when rows are replaced, not only added
    serial   BIGINT NOT NULL
);

CREATE TABLE schema_columns (
    table_name TEXT NOT NULL,
    name       TEXT NOT NULL,
    path       TEXT NOT NULL,
    type       TEXT NOT NULL,
    serial     BIGINT NOT NULL,
    PRIMARY KEY (table_name, name)
);

CREATE TABLE schema_versions (
    table_name TEXT NOT NULL,
    dataset    TEXT NOT NULL,
    version    BIGINT NOT NULL,
    unix_nano  BIGINT NOT NULL,
    added      TEXT NOT NULL, -- JSON: a list of path, type and column
    serial     BIGINT NOT NULL,
    PRIMARY KEY (table_name, dataset, version)
);

CREATE INDEX schema_versions_by_serial ON schema_versions (serial);
