package registry

import (
	"context"
	"time"

	"harvest/pkg/record"
)

// Admit gives each record that a source has read a version newer than any
// before it, whatever this machine's clock says. The version is zero for a
// record dated before the copy last admitted, unless allowOlder is set, and for
// a filtered one of which no copy has been admitted.
func (w *Worker) Admit(ctx context.Context, records []*record.Record, allowOlder bool) ([]record.Version, error) {
	versions := make([]record.Version, len(records))
	err := w.transact(ctx, func(tx transaction) error {
		stamp, err := tx.lockClock(ctx)
		if err != nil {
			return err
		}
		stamp = max(stamp, time.Now().UnixMicro())

		read := make([]originalRow, len(records))
		keys := make([][]any, len(records))
		for i, r := range records {
			read[i] = originalRow{ownerOf(r), r.Date.UnixMilli()}
			keys[i] = read[i].fields()[:originalTable.keyColumns]
		}
		originals := rowSet[owner, originalRow, *originalRow]{table: originalTable}
		if _, err := originals.load(ctx, tx, originalsByOwner, keys); err != nil {
			return err
		}
		for i, r := range records {
			last := originals.get(read[i].owner)
			if r.Filtered && last == nil {
				continue
			}
			if !r.Date.IsZero() {
				if last != nil && read[i].dated < last.dated && !allowOlder {
					continue
				}
				if last == nil || read[i].dated != last.dated {
					originals.put(&read[i])
				}
			}
			stamp++
			versions[i] = record.Version{AsOf: stamp, Stamp: stamp}
		}
		if err := originals.flush(ctx, tx); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE clock SET last_stamp = $1`, stamp)
		return err
	})
	return versions, err
}
