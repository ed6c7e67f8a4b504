-- +goose Up
-- Each process that works on jobs changes its beat every few seconds. River's own tables lie beside this.
CREATE TABLE jobs_workers (
    id   TEXT PRIMARY KEY,
    beat BIGINT NOT NULL -- its clock, in Unix nanoseconds
);
