package history

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"harvest/internal/lineage"
	"harvest/pkg/database"
	"harvest/pkg/registry"
)

// tidy ends the runs whose processes are gone, and prunes old ones.
func (r *Recorder) tidy(ctx context.Context, tx database.Tx, own *Run) (isDone bool, err error) {
	// Processes take turns from here, so that a killed run is ended once.
	if _, err := tx.Stamps(ctx, 0); err != nil {
		return false, err
	}
	if err := endKilled(ctx, tx); err != nil {
		return false, err
	}
	if err := stateRetention(ctx, tx, own, r.KeepFor.Microseconds()); err != nil {
		return false, err
	}
	return r.prune(ctx, tx)
}

// stateRetention speaks for own's flow or, as lone stages have none, for its job.
func stateRetention(ctx context.Context, tx database.Tx, own *Run, keepFor int64) error {
	var jobs string
	if own.Flow == "" {
		job, _, _ := strings.Cut(own.Job, ":")
		jobs = job + ":" // So begin the jobs of its files.
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO run_retention (flow, jobs, keep_for) VALUES ($1, $2, $3)
		ON CONFLICT (flow, jobs) DO UPDATE SET keep_for = $3`, own.Flow, jobs, keepFor)
	return err
}

func endKilled(ctx context.Context, tx database.Tx) error {
	runs, err := selectRuns(ctx, tx, `ended = 0 ORDER BY run DESC`)
	if err == nil {
		err = loadDetails(ctx, tx, runs)
	}
	if err != nil {
		return err
	}
	byID := make(map[string]*Run)
	for _, run := range runs {
		byID[run.ID] = run
	}
	killed, err := abortKilled(ctx, tx, runs)
	if err != nil {
		return err
	}
	for _, run := range killed {
		var ancestors []lineage.Ref
		for parent := byID[run.Parent]; parent != nil; parent = byID[parent.Parent] {
			ancestors = append(ancestors, parent.ref())
		}
		hasStarted := slices.ContainsFunc(run.Transitions, func(t Transition) bool { return t.State == Running })
		if run.lineage != "" && hasStarted {
			if err := lineage.Queue(ctx, tx, strings.Split(run.lineage, "\n"), []lineage.Event{run.event(lineage.Abort, ancestors)}); err != nil {
				return err
			}
		}
	}
	return saveRuns(ctx, tx, killed)
}

// abortKilled ends, in memory, those of runs whose processes are gone, and returns them.
func abortKilled(ctx context.Context, tx database.Tx, runs []*Run) (killed []*Run, err error) {
	// lastSeen is zero for a session that lives.
	lastSeen := make(map[int64]time.Time)
	for _, run := range runs {
		if run.hasEnded() {
			continue
		}
		if _, known := lastSeen[run.session]; !known {
			if lastSeen[run.session], err = lastSeenIfGone(ctx, tx, run.session); err != nil {
				return nil, err
			}
		}
		if seen := lastSeen[run.session]; !seen.IsZero() {
			run.Seen = seen
			run.abortAsKilled()
			killed = append(killed, run)
		}
	}
	return killed, nil
}

func lastSeenIfGone(ctx context.Context, tx database.Tx, session int64) (time.Time, error) {
	if isPresent, err := tx.IsPresent(ctx, session); err != nil || isPresent {
		return time.Time{}, err
	}
	var seen int64
	err := tx.QueryRowContext(ctx, `SELECT coalesce(max(seen), 0) FROM run WHERE ended = 0 AND session = $1`, session).Scan(&seen)
	return timeOf(seen), err
}

// pruneAtOnce keeps the transaction short. The rest goes in the next ones.
const pruneAtOnce = 5000

func (r *Recorder) prune(ctx context.Context, tx database.Tx) (isDone bool, err error) {
	var shortest, longest int64
	var isAnyForEver bool
	err = tx.QueryRowContext(ctx, `SELECT coalesce(min(nullif(keep_for, 0)), 0), max(keep_for), min(keep_for) = 0 FROM run_retention`).
		Scan(&shortest, &longest, &isAnyForEver)
	if err != nil || shortest == 0 {
		return true, err
	}
	at := now().UnixMicro()
	var expired [][]any
	err = tx.Each(ctx, func(rows *sql.Rows) error {
		expired = append(expired, []any{new(string)})
		return rows.Scan(expired[len(expired)-1]...)
	}, `SELECT run FROM run WHERE ended > 0 AND ended < $1
		AND ended < $2 - (SELECT nullif(keep_for, 0) FROM run_retention kept
			WHERE kept.flow = run.flow AND kept.jobs = substr(run.job || ':', 1, length(kept.jobs))) LIMIT $3`, at-shortest, at, pruneAtOnce)
	for _, table := range allTables {
		if err == nil {
			err = tx.Delete(ctx, &database.Table{Name: table.Name, Columns: table.Columns, KeyColumns: 1}, expired)
		}
	}
	if isDone = len(expired) < pruneAtOnce; err != nil || !isDone || isAnyForEver {
		return isDone, err
	}
	// These belong to no one flow.
	dropped, err := lineage.Prune(ctx, tx, timeOf(at-longest))
	if err != nil {
		return false, err
	} else if dropped > 0 {
		r.Log.Warn("lineage events that no destination took within keep-history-for are dropped", "events", dropped)
	}
	return true, registry.PruneReplacedRefs(ctx, tx, timeOf(at-longest))
}
