-- +goose Up
-- A migration that is not additive puts its own number here, and earlier releases then refuse the database.
CREATE TABLE state_compatibility (
    owner          TEXT PRIMARY KEY,
    oldest_version BIGINT NOT NULL
);
