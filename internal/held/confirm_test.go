package held

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"harvest/internal/testenv"
	"harvest/pkg/database"
)

var services testenv.Shared

func TestMain(m *testing.M) {
	defer services.Close()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOnlyWhatWasSeenIsConfirmed(t *testing.T) {
	for _, address := range []string{filepath.Join(t.TempDir(), "registry.db"), services.Postgres(t).NewDatabase(t)} {
		ctx := t.Context()
		db := must(database.Open(ctx, address))
		desk := must(Open(db))
		execute := func(statement string) {
			must(0, desk.Registry.Transact(ctx, func(tx database.Tx) error {
				_, err := tx.ExecContext(ctx, statement)
				return err
			}))
		}
		must(desk.Registry.FindTarget(ctx, "here", "here"))
		look := func() Seen {
			seen := Seen{Source: "s", Removals: must(desk.List(ctx))}
			for _, r := range seen.Removals {
				if r.IsConfirmed {
					t.Fatalf("%+v is confirmed", r)
				}
				must(0, desk.Each(ctx, r, func(id string) error { seen.IDs.Add(id); return nil }))
			}
			return seen
		}
		execute(filtered("a"))
		execute(`INSERT INTO feed (feed, source, reader, held, held_list) VALUES (1, 's', 'flow.first', 20, 1)`)
		for _, meanwhile := range []string{
			filtered("b"),
			`UPDATE record SET origin = 'c' WHERE origin = 'a'`,
			`UPDATE feed SET held_list = 2`,
			`UPDATE feed SET held = 30, held_list = 3`,
			`INSERT INTO feed (feed, source, reader, held, held_list) VALUES (2, 's', 'flow.second', 30, 4)`,
		} {
			seen := look()
			execute(meanwhile)
			if _, err := desk.ConfirmSeen(ctx, seen); !errors.Is(err, ErrChanged) {
				t.Errorf("after %s: %v", meanwhile, err)
			}
		}
		if count := must(desk.ConfirmSeen(ctx, look())); count != 62 {
			t.Errorf("confirmed %d", count)
		}
		for _, r := range must(desk.List(ctx)) {
			if !r.IsConfirmed {
				t.Errorf("%+v is still held", r)
			}
		}
		must(0, errors.Join(desk.Close(), db.Close()))
	}
}

func filtered(id string) string {
	const isHeld = 3 // As it is stored.
	return fmt.Sprintf(`INSERT INTO record (target, source, origin, complete_as_of, complete_stamp, clear_up, filtered_parts, held_documents)
		SELECT target, 's', '%s', 1, 1, %d, 1, 1 FROM target`, id, isHeld)
}
