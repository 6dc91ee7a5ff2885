package originals

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"harvest/pkg/database"
	"harvest/pkg/record"
)

// Mended is a record that its reader rejected, and somebody has corrected.
type Mended struct {
	Record *record.Record
	Reader string
	// Listing is the one that had it, if any, and is to hold it.
	Listing string
	// IsInFlow leaves it to the reader to send, as only that knows where its records go by then.
	IsInFlow bool
}

// AdmitMended stores m's record and gives it a version.
func (s *Store) AdmitMended(ctx context.Context, m Mended) error {
	if m.IsInFlow {
		if err := s.requireStage(ctx, m.Reader); err != nil {
			return err
		}
	}
	feed, err := s.Feed(ctx, m.Reader, m.Record.Source)
	if err != nil {
		return err
	}
	arrival := Arrival{Feed: feed, Record: m.Record}
	if m.Listing != "" {
		arrival.Listing = &Listing{key: keyOf(m.Listing)}
	}
	if _, err = s.Admit(ctx, []Arrival{arrival}, Policy{AllowOlder: true, KeepCopies: true}); err != nil || !m.IsInFlow {
		return err
	}
	return s.transact(ctx, func(tx database.Tx) error {
		return noteUnsent(ctx, tx, rowKey{feed.id, m.Record.ID}, m.Record.Version.AsOf)
	})
}

func (s *Store) requireStage(ctx context.Context, reader string) error {
	err := s.view(ctx, func(tx database.Tx) error {
		return tx.QueryRowContext(ctx, `SELECT name FROM stage WHERE flow || '.' || name = $1`, reader).Scan(new(string))
	})
	if errors.Is(err, sql.ErrNoRows) {
		return fmt.Errorf("its source, the stage %s, is not in its flow any more", reader)
	}
	return err
}
