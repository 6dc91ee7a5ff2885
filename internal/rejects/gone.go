package rejects

import (
	"context"
	"database/sql"
	"fmt"

	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// Roster has the stages of each flow that has ever used the database, as it
// last ran. Of other flows, which may share the broker, nothing can be told.
type Roster map[string]map[string]bool

// Roster reads it.
func (d Desk) Roster(ctx context.Context) (roster Roster, err error) {
	err = d.Session.View(ctx, func(tx database.Tx) error {
		roster = make(Roster)
		// Only its editions are left of a flow that has been forgotten.
		return tx.Each(ctx, func(rows *sql.Rows) error {
			var flow, stage string
			err := rows.Scan(&flow, &stage)
			if roster[flow] == nil {
				roster[flow] = make(map[string]bool)
			}
			roster[flow][stage] = true
			return err
		}, `SELECT flow, stage FROM naming UNION SELECT flow, name FROM stage UNION SELECT flow, '' FROM edition`)
	})
	return roster, err
}

// CheckWayBack fails for a reject that came from a stage which its flow no longer has.
func (r Roster) CheckWayBack(m queue.Message) error {
	input := m.Record.Headers[record.HeaderExceptionQueue]
	for flow, stages := range r {
		if stage, isInFlow := queue.StageFedBy(input, flow); isInFlow && !stages[stage] {
			return fmt.Errorf("the stage %s.%s is not in its flow any more, so nothing would read what is sent back to it; "+
				"deal with the rejects of the stage that has its work now and discard these, or move them: harvest replay %s --to QUEUE", flow, stage, m.Queue)
		}
	}
	return nil
}
