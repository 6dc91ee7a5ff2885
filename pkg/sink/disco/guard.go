package disco

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"harvest/pkg/stage"
)

const (
	// surveySize is the most DiSCOs that are read to learn that all of them are new.
	surveySize = 200
	// sampleSize is how many are read, where some are older, to learn whether another loader made any.
	sampleSize = 20
	// longestPause between two adds ends a first load. A sink may stay up for
	// months, while its registry forgets records or another one loads them.
	longestPause = time.Minute
)

// guard keeps a registry that is empty, old or somebody else's from doubling
// what RMap holds. Each new record is looked up before it is deposited, unless
// the agent is known to have had nothing when this load began.
type guard struct {
	*api
	// opened is when this process started.
	opened time.Time

	// learning lets one thread ask RMap while the others wait.
	learning             sync.Mutex
	isSurveyed, wasEmpty bool
	isConfirmed          bool
	// hasUnmarked says that the survey met a DiSCO that Harvest did not deposit.
	hasUnmarked bool
	lastAdd     time.Time

	mu sync.Mutex
	// agent is rmap-agent or, since no request tells a key its agent, that of a deposit.
	agent string
	// deposits are the first few that this process made.
	deposits []string
}

func (g *guard) knownAgent() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.agent
}

func (g *guard) noteDeposit(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.deposits) < surveySize {
		g.deposits = append(g.deposits, id)
	}
}

func (g *guard) ownDeposits() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.deposits)
}

// admit returns a HaltError if RMap has a record that the registry takes for
// new. If that deposit has one of the marks abandoned, it is the registry's
// own, made late, and admit returns its id.
func (g *guard) admit(ctx context.Context, change stage.Change, subjects, abandoned []string) (late string, err error) {
	wasEmpty, mayHaveUnmarked, err := g.learn(ctx, change.KnownSince)
	if err != nil || wasEmpty && len(abandoned) == 0 {
		return "", err
	}
	agent := g.knownAgent()
	held, err := g.mentioning(ctx, recordMark(change.Record.ID), agent, "active")
	if err != nil {
		return "", err
	}
	for _, id := range held {
		holding, err := g.holding(ctx, id)
		switch {
		case errors.Is(err, errGone):
		case err != nil:
			return "", err
		case slices.Contains(abandoned, attemptMark(stage.Change{Record: change.Record, Attempt: holding.Attempt})):
			late = id
		default:
			return "", g.halt(ctx, change.Record.ID, id, agent)
		}
	}
	if late == "" && mayHaveUnmarked && change.KnownSince.UnixMicro() != 0 {
		err = g.refuseUnmarked(ctx, change.Record.ID, subjects, agent)
	}
	return late, err
}

// refuseUnmarked halts at a DiSCO of another loader's that aggregates exactly subjects.
func (g *guard) refuseUnmarked(ctx context.Context, recordID string, subjects []string, agent string) error {
	var candidates []string
	for i, subject := range subjects {
		ids, err := g.mentioning(ctx, subject, agent, "active")
		if err != nil {
			return err
		}
		if i > 0 {
			ids = slices.DeleteFunc(ids, func(id string) bool {
				_, isCandidate := slices.BinarySearch(candidates, id)
				return !isCandidate
			})
		}
		if candidates = ids; len(candidates) <= 1 {
			break
		}
	}
	for _, id := range candidates {
		holding, err := g.holding(ctx, id)
		switch {
		case errors.Is(err, errGone):
		case err != nil:
			return err
		case holding.ID == "" && slices.Equal(holding.Subjects, subjects):
			return g.halt(ctx, recordID, id, agent)
		}
	}
	return nil
}

func (g *guard) halt(ctx context.Context, recordID, discoID, agent string) error {
	var otherwise string
	if agent == "" {
		var err error
		if agent, err = g.agentOf(ctx, discoID); errors.Is(err, errGone) {
			agent = "your agent's id"
		} else if err != nil {
			return err
		}
		otherwise = ". If that agent is not yours, set rmap-agent to yours and run again"
	}
	return stage.HaltError{Err: fmt.Errorf("%s already holds the record %s as %s, but the registry does not know it, so a deposit would double it. "+
		"If this is the wrong folder or database, run again with the right one; if rmap-api-baseuri has been respelt, spell it as before. If the Java loader deposited it, "+
		"run harvest registry import with that loader's database. If the registry is lost, set rmap-agent to %s "+
		"and run: harvest registry import --flow FLOW --from-target%s", g.client.Base, recordID, discoID, agent, otherwise)}
}

// learn finds the agent and surveys its DiSCOs, each as soon as it can.
// It reports whether the agent is known to have had none, and whether some may be another loader's.
func (g *guard) learn(ctx context.Context, knownSince time.Time) (wasEmpty, mayHaveUnmarked bool, err error) {
	g.learning.Lock()
	defer g.learning.Unlock()
	now := time.Now()
	if g.isSurveyed && now.Sub(g.lastAdd) > longestPause {
		g.wasEmpty = false
	}
	g.lastAdd = now
	if !g.isConfirmed {
		if err := g.confirmAgent(ctx); err != nil {
			return false, false, err
		}
	}
	if agent := g.knownAgent(); agent != "" && !g.isSurveyed {
		// An old registry is trusted no further than a new one: it may be the wrong one, or a backup.
		start := slices.MaxFunc([]time.Time{knownSince, g.opened, now.Add(-longestPause)}, time.Time.Compare)
		if g.wasEmpty, g.hasUnmarked, err = g.survey(ctx, agent, start); err != nil {
			return false, false, err
		}
		g.isSurveyed = true
	}
	return g.wasEmpty && g.isConfirmed, g.hasUnmarked || !g.isSurveyed, nil
}

func (g *guard) confirmAgent(ctx context.Context) error {
	deposits := g.ownDeposits()
	if len(deposits) == 0 {
		return nil
	}
	actual, err := g.agentOf(ctx, deposits[len(deposits)-1])
	if errors.Is(err, errGone) {
		return nil
	} else if err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.agent != "" && g.agent != actual {
		return stage.HaltError{Err: fmt.Errorf("rmap-agent is %s, but rmap-api-auth-token belongs to the agent %s", g.agent, actual)}
	}
	g.agent, g.isConfirmed = actual, true
	return nil
}

// survey goes by the attempts in the marks, which are by our clock. Deposits
// since start are those of this process, or of copies that started with it.
func (g *guard) survey(ctx context.Context, agent string, start time.Time) (wasEmpty, hasUnmarked bool, err error) {
	ids, more, err := g.page(ctx, agentPath(agent), url.Values{}, surveySize, 1)
	if err != nil {
		return false, false, err
	}
	own := g.ownDeposits()
	wasEmpty = !more
	for i, id := range slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(own, id) }) {
		if !wasEmpty && i >= sampleSize {
			break
		}
		holding, err := g.holding(ctx, id)
		switch {
		case errors.Is(err, errGone):
		case err != nil || holding.ID == "":
			return false, true, err
		case holding.Attempt < start.UnixMicro():
			wasEmpty = false
		}
	}
	return wasEmpty, false, nil
}
