-- +goose Up

-- Only replaced refs are pruned, so no run need pass over the removals that stay.
DROP INDEX former_document_attempt;
CREATE INDEX former_document_replaced ON former_document (attempt) WHERE fate = 'replaced';
