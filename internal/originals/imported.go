package originals

import (
	"context"

	"harvest/pkg/database"
)

// DoubtDelivery makes every flow send its originals again. It is for a database
// that may have been parted from its queues, and so from records that it takes for sent.
func DoubtDelivery(ctx context.Context, tx database.Tx) error {
	stamp, err := tx.Stamps(ctx, 1)
	if err != nil {
		return err
	}
	return execAll(ctx, tx, []any{stamp}, `UPDATE stage SET changed = $1 WHERE target <> 0 OR outside = 1`)
}
