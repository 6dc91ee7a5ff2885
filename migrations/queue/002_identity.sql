-- +goose Up

-- Tells this file, wherever it is moved, from one that has taken its place.
CREATE TABLE identity (id TEXT NOT NULL);
INSERT INTO identity VALUES (lower(hex(randomblob(16))));
