package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"

	"harvest/internal/live"
)

// settingsChange is a command that changes the live settings.
type settingsChange struct {
	*upkeep
	terms live.Request
	args  []string
}

// changeSettings gives command the flags that say on what terms it works.
func (in *invocation) changeSettings(command *cobra.Command, do func(context.Context, *settingsChange) error) *cobra.Command {
	c := new(settingsChange)
	flags := command.Flags()
	flags.StringVar(&c.terms.Author, "author", "", "who you are, so that your uncommitted changes are told from others' (default HARVEST_AUTHOR, or user@machine)")
	flags.StringVar(&c.terms.IfMatch, "if-match", "", "do nothing unless this is still the tag that list --json gave for the edit or, to roll back, for the active version")
	return in.keepUp(command, func(ctx context.Context, u *upkeep, args []string) error {
		c.upkeep, c.args = u, args
		c.terms.Author = cmp.Or(c.terms.Author, u.Getenv("HARVEST_AUTHOR"), u.whoAmI())
		// Each command has only those of these that mean something to it.
		c.terms.Description, _ = flags.GetString("message")
		c.terms.Force, _ = flags.GetBool("force")
		c.terms.Commit, _ = flags.GetBool("commit")
		return asUsage(do(ctx, c))
	})
}

// whoAmI sees through sudo, by which several people share a service's account.
func (in *invocation) whoAmI() string {
	name := cmp.Or(in.Getenv("SUDO_USER"), in.Getenv("USER"))
	if name == "" {
		if me, err := user.Current(); err == nil {
			name = me.Username
		}
	}
	host, _ := os.Hostname() // The name alone will do.
	return strings.Trim(name+"@"+host, "@")
}

func addMessageFlag(command *cobra.Command) *cobra.Command {
	command.Flags().StringP("message", "m", "", "the version's description")
	return command
}

func addForceFlag(command *cobra.Command) *cobra.Command {
	command.Flags().Bool("force", false, "go ahead over other people's changes")
	return command
}

// shownChanges is as many as a result lists; diff lists all.
const shownChanges = 20

func (c *settingsChange) show(result live.Result, err error) error {
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, change := range result.Changes[:min(len(result.Changes), shownChanges)] {
		fmt.Fprintf(&text, "%.300s\n", change)
	}
	if more := len(result.Changes) - shownChanges; more > 0 {
		fmt.Fprintf(&text, "and %d more\n", more)
	} else if len(result.Changes) == 0 {
		text.WriteString("Nothing has changed. ")
	}
	if result.SetAside != 0 {
		fmt.Fprintf(&text, "The edit as it was is kept as version %d. ", result.SetAside)
	}
	switch {
	case result.Number == 0:
		text.WriteString("No version has been committed.")
	case result.State == live.StateActive:
		fmt.Fprintf(&text, "Version %d is active.", result.Number)
	case len(result.Authors) == 0:
		text.WriteString("The edit is the same as the active version.")
	default:
		fmt.Fprintf(&text, "The edit has changes by %s; harvest settings commit activates them.", strings.Join(result.Authors, ", "))
	}
	return c.result(result, text.String())
}

func (in *invocation) settingsVersionCommands() []*cobra.Command {
	commit := addMessageFlag(&cobra.Command{Use: "commit", Short: "Activate the edit", Args: cobra.NoArgs})
	rollback := &cobra.Command{Use: "rollback VERSION", Short: "Activate an old version again; uncommitted changes stay in the edit", Args: oneArgument}
	drop := addForceFlag(&cobra.Command{Use: "drop VERSION", Short: "Delete a version that is not active, or discard the edit's changes", Args: oneArgument})
	onVersion := func(do func(context.Context, *settingsChange, *live.Store, int64) error) func(context.Context, *settingsChange) error {
		return func(ctx context.Context, c *settingsChange) error {
			number, err := live.ParseVersion(argumentAt(c.args, 0, ""))
			if err != nil {
				return err
			}
			return c.withLive(false, func(store *live.Store) error { return do(ctx, c, store, number) })
		}
	}
	return []*cobra.Command{
		in.changeSettings(commit, onVersion(func(ctx context.Context, c *settingsChange, store *live.Store, _ int64) error {
			return c.show(store.Commit(ctx, c.terms))
		})),
		in.changeSettings(rollback, onVersion(func(ctx context.Context, c *settingsChange, store *live.Store, number int64) error {
			return c.show(store.Rollback(ctx, c.terms, number))
		})),
		in.changeSettings(drop, onVersion(func(ctx context.Context, c *settingsChange, store *live.Store, number int64) error {
			result, err := store.Drop(ctx, c.terms, number)
			if err != nil || number == live.Edit || number == result.Number {
				return c.show(result, err)
			}
			return c.result(map[string]any{"dropped": number}, fmt.Sprintf("Dropped version %d.", number))
		})),
	}
}

func (in *invocation) settingsEditCommands() []*cobra.Command {
	// An operation is made before the database is opened, so that bad input creates none.
	editing := func(command *cobra.Command, do func(context.Context, *settingsChange) error) *cobra.Command {
		command.Flags().Bool("commit", false, "commit too")
		return in.changeSettings(addForceFlag(addMessageFlag(command)), do)
	}
	set := &cobra.Command{Use: "set PATH VALUE", Short: "Set or merge a value: JSON, or else text", Args: cobra.ExactArgs(2)}
	put := &cobra.Command{Use: "put FILE", Short: "Set or merge what a JSON file has, whose keys may be paths; - is standard input", Args: oneArgument}
	whole := &cobra.Command{Use: "import FILE", Short: "Replace the edit with a JSON file; - is standard input", Args: oneArgument}
	remove := &cobra.Command{Use: "remove PATH ITEM…", Short: "Take items out of a list", Args: cobra.MinimumNArgs(2)}
	del := &cobra.Command{Use: "delete PATH…", Short: "Delete keys or items", Args: cobra.MinimumNArgs(1)}
	edit := &cobra.Command{Use: "edit", Short: "Change the edit in $VISUAL or $EDITOR, keeping what others change meanwhile", Args: cobra.NoArgs}
	var merge, isText bool
	for _, command := range []*cobra.Command{set, put} {
		command.Flags().BoolVar(&merge, "merge", false, "keep what is there: objects gain keys, and lists the items that they lack")
	}
	for _, command := range []*cobra.Command{set, remove} {
		command.Flags().BoolVar(&isText, "text", false, "take even what looks like JSON, such as 2024, for text")
		allowEmptyValues(command, 1)
	}
	under := put.Flags().String("path", "", "where it goes; the keys are paths from there")
	isLiteral := put.Flags().Bool("literal", false, "the keys are not paths, as in a lookup table")
	base := whole.Flags().String("base", "", "the file is a changed copy of this version: make only its changes, and keep later ones")
	collapse := del.Flags().Bool("collapse", false, "delete the objects and lists that this leaves empty too")
	return []*cobra.Command{
		editing(set, func(ctx context.Context, c *settingsChange) error {
			path, err := live.ParsePath(c.args[0])
			value, valueErr := live.FromWord(c.args[1], isText)
			return c.apply(ctx, live.Set{Path: path, Value: value, Merge: merge}, errors.Join(err, valueErr))
		}),
		editing(put, func(ctx context.Context, c *settingsChange) error {
			path, err := live.ParsePath(*under)
			value, valueErr := c.readJSON(c.args[0])
			var operation live.Operation = live.Put{Path: path, Value: value, Merge: merge}
			if *isLiteral {
				operation = live.Set{Path: path, Value: value, Merge: merge}
			}
			return c.apply(ctx, operation, errors.Join(err, valueErr))
		}),
		editing(whole, func(ctx context.Context, c *settingsChange) error {
			tree, err := c.readJSON(c.args[0])
			if err != nil {
				return err
			}
			return c.withLive(true, func(store *live.Store) error {
				operation, err := store.ImportOf(ctx, tree, *base)
				if err != nil {
					return err
				}
				return c.show(store.Apply(ctx, c.terms, operation))
			})
		}),
		editing(remove, func(ctx context.Context, c *settingsChange) error {
			path, err := live.ParsePath(c.args[0])
			operation := live.Remove{Path: path}
			for _, word := range c.args[1:] {
				item, itemErr := live.FromWord(word, isText)
				operation.Items, err = append(operation.Items, item), errors.Join(err, itemErr)
			}
			return c.apply(ctx, operation, err)
		}),
		editing(del, func(ctx context.Context, c *settingsChange) error {
			paths, err := live.ParsePaths(c.args)
			return c.apply(ctx, live.Delete{Paths: paths, Collapse: *collapse}, err)
		}),
		editing(edit, func(ctx context.Context, c *settingsChange) error {
			return c.withLive(true, func(store *live.Store) error { return c.editByHand(ctx, store) })
		}),
	}
}

// apply takes the error from making the operation.
func (c *settingsChange) apply(ctx context.Context, operation live.Operation, err error) error {
	if err != nil {
		return err
	}
	return c.withLive(true, func(store *live.Store) error { return c.show(store.Apply(ctx, c.terms, operation)) })
}
