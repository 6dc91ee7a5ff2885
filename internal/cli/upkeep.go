package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"harvest/internal/config"
	"harvest/internal/originals"
	"harvest/pkg/database"
	"harvest/pkg/registry"
)

// upkeep is a command at work on the registry.
type upkeep struct {
	operation
	// These are set by withRegistry.
	db        *database.DB
	originals *originals.Store
	worker    *registry.Worker
}

// keepUp is operate for a command that works on the registry.
func (in *invocation) keepUp(command *cobra.Command, do func(ctx context.Context, u *upkeep, args []string) error) *cobra.Command {
	in.operate(command, func(_ context.Context, op operation, args []string) error {
		if op.stores.Database == "" {
			return badUsage(errors.New("give database, the registry: postgres://user:password@host:5432/name"))
		}
		// Each of these commands can be stopped anywhere and run again.
		return do(in.intake, &upkeep{operation: op}, args)
	})
	command.Flags().Lookup("flow").Usage = "use the registry and the sinks of this flow"
	return command
}

// withRegistry refuses to create one, as the folder may be the wrong one.
func (u *upkeep) withRegistry(use func() error) error {
	if !u.stores.HasRegistry() {
		return fmt.Errorf("there is no registry at %s; for that of a flow in another folder, give --flow", u.stores.Database)
	}
	return u.withAnyRegistry(use)
}

func (u *upkeep) withAnyRegistry(use func() error) (err error) {
	var closeDatabase func()
	if u.db, closeDatabase, err = u.openDatabase(u.stores, u.outages); err != nil {
		return err
	}
	defer closeDatabase()
	if u.worker, err = registry.NewWorker(u.db); err != nil {
		return err
	}
	defer u.worker.Close()
	if u.originals, err = originals.Open(u.db); err != nil {
		return err
	}
	defer u.originals.Close()
	return use()
}

// targets returns all that the registry has, or the one with this number or address.
func (u *upkeep) targets(ctx context.Context, name string) ([]registry.KnownTarget, error) {
	targets, err := u.worker.Targets(ctx)
	if err != nil || name == "" {
		return targets, err
	}
	var addresses []string
	targets = slices.DeleteFunc(targets, func(t registry.KnownTarget) bool {
		addresses = append(addresses, t.Address)
		return t.Address != name && strconv.FormatInt(int64(t.ID), 10) != name
	})
	switch len(targets) {
	case 0:
		return nil, badUsage(fmt.Errorf("the registry has no target %q%s", name, config.Suggest(name, addresses)))
	case 1:
		return targets, nil
	}
	return nil, badUsage(fmt.Errorf("several targets have been at %s; give the number that harvest registry list shows", name))
}

// targetName is how results name a target.
type targetName struct {
	Target  registry.Target `json:"target"`
	Address string          `json:"address"`
}

func nameOf(target registry.KnownTarget) targetName { return targetName{target.ID, target.Address} }
