package naming

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harvest/internal/config"
	"harvest/internal/history"
	"harvest/internal/rejects"
	"harvest/internal/schedule"
	"harvest/internal/services"
	"harvest/pkg/database"
	"harvest/pkg/queue"
	"harvest/pkg/record"
	"harvest/pkg/registry"
)

// Renamer renames, or merges where the new name is in use. Each of its steps
// can be repeated, and the name that Check looks for goes last: after a kill,
// the same command finishes the work, and the flow is stopped while an old
// name has anything left.
type Renamer struct {
	Stores
	// Browse is the broker's.
	Browse func(ctx context.Context, pattern string, visit func(queue.Message) error) error
	// Requeue takes each message of a queue, and sends it on as change leaves it.
	Requeue func(q queue.Info, change func(*queue.Message)) error
	// Kept are source names that a flow now states, and which therefore stay
	// when the stage that they came of is renamed.
	Kept []string
}

// RenameSource moves a source's documents, originals, withdrawals and rejects.
func (r Renamer) RenameSource(ctx context.Context, from, to string) error {
	if exists, err := r.hasSource(ctx, from); err != nil {
		return err
	} else if !exists {
		feeds, err := r.Originals.Feeds(ctx, "", "")
		names := make([]string, len(feeds))
		for i, feed := range feeds {
			names[i] = feed.Source
		}
		return errors.Join(err, fmt.Errorf("nothing is stored for a source %q%s", from, config.Suggest(from, names)))
	}
	return r.moveSource(ctx, from, to)
}

func (r Renamer) moveSource(ctx context.Context, from, to string) error {
	if err := r.DB.Overhaul(ctx, func(tx database.Tx) error { return registry.RenameSource(ctx, tx, from, to) }); err != nil {
		return err
	}
	if err := r.DB.Overhaul(ctx, func(tx database.Tx) error { return rejects.RenameSource(ctx, tx, from, to) }); err != nil {
		return err
	}
	if err := r.relabelRejects(ctx, from, to); err != nil {
		return err
	}
	if err := r.Originals.RenameSource(ctx, from, to); err != nil {
		return err
	}
	// Check then goes by the originals, so it stops a flow that still states the old name.
	return r.Session.Transact(ctx, func(tx database.Tx) error {
		_, err := tx.ExecContext(ctx, `UPDATE naming SET source_name = '' WHERE source_name = $1`, from)
		if err != nil {
			return err
		}
		return history.RenameSource(ctx, tx, from, to)
	})
}

var errFound = errors.New("found")

// relabelRejects is for those that have no version, by which the registry
// tells all other messages that set out under the old name.
func (r Renamer) relabelRejects(ctx context.Context, from, to string) error {
	queues, err := r.Queues(queue.Name("error", queue.All))
	if err != nil {
		return err
	}
	for _, q := range queues {
		err := r.Browse(ctx, q.Name, func(m queue.Message) error {
			if m.Record.Source == from {
				return errFound
			}
			return nil
		})
		if errors.Is(err, errFound) || errors.Is(err, queue.ErrBrowseCut) {
			err = r.Requeue(q, func(m *queue.Message) {
				if m.Record.Source == from {
					m.Record.Source = to
				}
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stagesOf lists those of a flow that have run or have queued work.
func (s Stores) stagesOf(ctx context.Context, flow string) (stages []string, err error) {
	flows, err := s.flows(ctx)
	if err != nil {
		return nil, err
	}
	for _, stage := range flows[flow].Stages {
		stages = append(stages, stage.Name)
	}
	stored, err := s.Originals.StageNames(ctx)
	if err != nil {
		return nil, err
	}
	queues, err := s.Queues(queue.InFlow("*", flow, queue.All))
	for _, q := range queues {
		if stage, isInFlow := queue.StageFedBy(q.Name, flow); isInFlow && q.Depth > 0 {
			stages = append(stages, stage)
		}
	}
	stages = append(stages, stored[flow]...)
	slices.Sort(stages)
	return slices.Compact(stages), err
}

// RenameFlow renames each of a flow's stages.
func (r Renamer) RenameFlow(ctx context.Context, from, to string) error {
	stages, err := r.stagesOf(ctx, from)
	if err == nil && len(stages) == 0 {
		flows, err := r.flows(ctx)
		return errors.Join(err, fmt.Errorf("nothing is stored for a flow %s%s", from, config.Suggest(from, slices.Sorted(maps.Keys(flows)))))
	}
	if err != nil {
		return err
	}
	moves := make([]move, len(stages))
	for i, stage := range stages {
		moves[i] = move{place{from, stage}, place{to, stage}}
	}
	return r.moveStages(ctx, moves...)
}

// RenameStage moves a stage's queued work, rejects and stored state, or those of each stage of a subflow.
func (r Renamer) RenameStage(ctx context.Context, flow, from, to string) error {
	stages, err := r.stagesOf(ctx, flow)
	if err != nil {
		return err
	} else if slices.Contains(stages, from) {
		return r.moveStages(ctx, move{place{flow, from}, place{flow, to}})
	}
	var moves []move
	for _, stage := range stages {
		if inner, isInside := strings.CutPrefix(stage, from+"."); isInside {
			moves = append(moves, move{place{flow, stage}, place{flow, to + "." + inner}})
		}
	}
	if len(moves) == 0 {
		return fmt.Errorf("nothing is stored for a stage %s of the flow %s%s", from, flow, config.Suggest(from, stages))
	}
	return r.moveStages(ctx, moves...)
}

type move struct{ from, to place }

// place is a stage of a flow.
type place struct{ flow, stage string }

func (p place) String() string { return qualified(p.flow, p.stage) }

// queues has patterns for the stage's input and its rejects. queue.Errors takes no pattern.
func (p place) queues() []string {
	return []string{queue.InFlow("*", p.flow, p.stage), queue.Name("error", "*", p.flow, p.stage)}
}

// rename respells the name of a queue of from.
func (p place) rename(name string, from place) string {
	if slices.ContainsFunc(from.queues(), func(pattern string) bool { return queue.Match(pattern, name) }) {
		return strings.TrimSuffix(name, from.String()) + p.String()
	}
	return name
}

func (r Renamer) moveStage(ctx context.Context, from, to place) error {
	queues, err := r.queuesOf(from.flow, from.stage)
	if err != nil {
		return err
	}
	for _, q := range queues {
		if q.Consumers > 0 {
			return fmt.Errorf("something is reading %s; stop it first", q.Name)
		}
		if err := r.Requeue(q, func(m *queue.Message) { readdress(m, from, to) }); err != nil {
			return err
		}
	}
	err = r.DB.Overhaul(ctx, func(tx database.Tx) error {
		return rejects.RenameStage(ctx, tx, func(name string) string { return to.rename(name, from) }, to.String(), to.stage)
	})
	if err != nil {
		return err
	}
	// A source that gives itself no name is called after its stage, as is a window's.
	exists, err := r.hasSource(ctx, from.String())
	if exists && !slices.Contains(r.Kept, from.String()) {
		err = r.moveSource(ctx, from.String(), to.String())
	}
	if err != nil {
		return err
	}
	return r.Originals.RenameStage(ctx, from.flow, from.stage, to.flow, to.stage)
}

func readdress(m *queue.Message, from, to place) {
	m.Queue = to.rename(m.Queue, from)
	headers := m.Record.Headers
	if input, has := headers[record.HeaderExceptionQueue]; has {
		headers[record.HeaderExceptionQueue] = to.rename(input, from)
	}
	if headers[record.HeaderExceptionStage] == from.stage {
		headers[record.HeaderExceptionStage] = to.stage
	}
}

func (r Renamer) moveStages(ctx context.Context, moves ...move) error {
	for _, m := range moves {
		if err := r.moveStage(ctx, m.from, m.to); err != nil {
			return err
		}
	}
	return r.Session.Transact(ctx, func(tx database.Tx) error {
		for _, m := range moves {
			from, to := m.from, m.to
			_, err := tx.ExecContext(ctx, `UPDATE naming SET flow = $3, stage = $4 WHERE flow = $1 AND stage = $2
				AND NOT EXISTS (SELECT 1 FROM naming WHERE flow = $3 AND stage = $4)`, from.flow, from.stage, to.flow, to.stage)
			if err == nil {
				_, err = tx.ExecContext(ctx, `DELETE FROM naming WHERE flow = $1 AND stage = $2`, from.flow, from.stage)
			}
			if err == nil {
				err = history.RenameStage(ctx, tx, from.flow, from.stage, to.flow, to.stage)
			}
			if err == nil {
				err = schedule.RenameFlow(ctx, tx, from.flow, to.flow)
			}
			if err == nil {
				err = services.RenameJob(ctx, tx, from.String(), to.String())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
