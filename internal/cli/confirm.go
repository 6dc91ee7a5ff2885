package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"harvest/internal/held"
)

func (in *invocation) confirmCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "confirm SOURCE",
		Short: "Let a source's held removals go ahead",
		Args:  oneArgument,
	}
	return in.keepUp(command, func(ctx context.Context, u *upkeep, args []string) error {
		return u.withRegistry(func() error { return u.confirm(ctx, args[0]) })
	})
}

func (u *upkeep) confirm(ctx context.Context, source string) error {
	desk, err := held.Open(u.db)
	if err != nil {
		return err
	}
	defer desk.Close()
	confirmed, err := desk.Confirm(ctx, source)
	if err != nil {
		return err
	} else if confirmed == 0 {
		return fmt.Errorf("no removals are held for source %q", source)
	}
	return u.result(map[string]any{"source": source, "confirmed": confirmed},
		fmt.Sprintf("Confirmed %s. The next run makes them.", plural(confirmed, "removal")))
}
