package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"harvest/internal/audit"
	"harvest/internal/originals"
	"harvest/internal/stores"
	"harvest/internal/transfer"
	"harvest/pkg/database"
	"harvest/pkg/stage"
)

type importing struct {
	fromTarget bool
	zone       string
	id, ref    string
	choice     *sinkChoice
}

func (in *invocation) registryImportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [FROM]",
		Short: "Fill the registry from an export, from the Java loader's, or from a target",
		Long: "FROM is a file from harvest registry export (- for standard input), which needs an empty database;\n" +
			"or the Java loader's registry, as a SQLite file or a postgres:// or jdbc: address, which needs its sink.",
		Args: cobra.MaximumNArgs(1),
	}
	var i importing
	flags := command.Flags()
	flags.BoolVar(&i.fromTarget, "from-target", false, "rebuild a lost registry from what the targets hold")
	flags.StringVar(&i.zone, "zone", "", "the time zone of the Java loader's host, such as America/New_York (default this machine's)")
	flags.StringVar(&i.id, "id", "", "with --is, the record whose ambiguity is to be settled")
	flags.StringVar(&i.ref, "is", "", `the imported document that is the record's, or "new" if none is`)
	command.MarkFlagsRequiredTogether("id", "is")
	in.keepUp(command, func(ctx context.Context, u *upkeep, args []string) error {
		switch isAssigned := i.id != "" && i.ref != ""; {
		case len(args) == 1 && !i.fromTarget && !isAssigned:
			return u.importFrom(ctx, args[0], i)
		case len(args) == 0 && i.fromTarget && !isAssigned:
			return u.adopt(ctx, i, nil)
		case len(args) == 0 && !i.fromTarget && isAssigned:
			return u.assign(ctx, i)
		}
		return badUsage(errors.New("give one of: a file or address to import; --from-target; --id and --is"))
	})
	i.choice = chooseSinks(command, in.kinds)
	return command
}

func (u *upkeep) importFrom(ctx context.Context, from string, i importing) error {
	address, err := stores.FromJDBC(from, u.Getenv("jdbc.username"), u.Getenv("jdbc.password"))
	if err != nil {
		return badUsage(err)
	}
	in := u.Stdin
	if database.IsFile(address) && address != "-" {
		// An address without its scheme may hold a password, which a file's error would show.
		if err := (&stores.Settings{Database: address}).Resolve("."); err != nil {
			return badUsage(err)
		}
		file, err := os.Open(address)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	if address == "-" {
		return u.importExport(ctx, in)
	} else if database.IsFile(address) {
		const sqliteMagic = "SQLite format 3\x00"
		buffered := bufio.NewReader(in)
		if start, _ := buffered.Peek(len(sqliteMagic)); string(start) != sqliteMagic {
			return u.importExport(ctx, buffered)
		}
	}
	java := &audit.JavaRegistry{Address: address}
	if i.zone != "" {
		if java.Zone, err = time.LoadLocation(i.zone); err != nil {
			return badUsage(fmt.Errorf("--zone: %w; write a name such as America/New_York or UTC", err))
		}
	}
	return u.adopt(ctx, i, java)
}

func (u *upkeep) importExport(ctx context.Context, in io.Reader) error {
	return u.withAnyRegistry(func() error {
		rows, err := transfer.Import(ctx, u.db, in, originals.DoubtDelivery)
		if err != nil {
			return err
		}
		return u.result(map[string]any{"rows": rows}, fmt.Sprintf("Imported %s. Each flow will send its originals through again, as an export lacks what was queued.", plural(rows, "row")))
	})
}

// depositor picks the one sink that can stand where the Java loader did.
func depositor(sinks []openSink) ([]openSink, error) {
	sinks = slices.DeleteFunc(sinks, func(s openSink) bool {
		_, describes := s.Sink.(stage.Describer)
		return !describes
	})
	switch len(sinks) {
	case 0:
		return nil, badUsage(errors.New("give --flow with a sink that deposits in RMap, or rmap-api-baseuri and rmap-api-auth-token"))
	case 1:
		return sinks, nil
	}
	return nil, badUsage(fmt.Errorf("say with --sink which sink it is for, such as %s or %s", sinks[0].name, sinks[1].name))
}

func (u *upkeep) adopt(ctx context.Context, i importing, java *audit.JavaRegistry) error {
	return u.withSinks(ctx, i.choice, u.withAnyRegistry, func(sinks []openSink) (err error) {
		switch {
		case java != nil:
			sinks, err = depositor(sinks)
		case len(sinks) == 0:
			err = badUsage(errNoSink)
		case !slices.ContainsFunc(sinks, openSink.canList):
			err = fmt.Errorf("%s cannot list what its target holds, so there is nothing to import", sinks[0].name)
		}
		if err != nil {
			return err
		}
		if java != nil && java.Zone == nil {
			fmt.Fprintln(u.Stderr, "Zip dates are taken to be in this machine's time zone; if the Java loader ran in another, import again with --zone.")
		}
		return eachSink(sinks, func(s openSink) error { return u.adoptTarget(ctx, s, audit.Adoption{Java: java}) })
	})
}

func (u *upkeep) adoptTarget(ctx context.Context, s openSink, adoption audit.Adoption) error {
	if !s.canList() {
		fmt.Fprintf(u.Stderr, "%s cannot list what its target holds, so nothing is imported for it.\n", s.name)
		return nil
	}
	survey, err := s.survey(ctx)
	if err != nil {
		return err
	}
	defer survey.Close()
	adoption.Report = func(a audit.Ambiguity) error {
		return u.result(a, columns(s.name, "ambiguous", strings.Join(a.Refs, " "), strings.Join(a.Subjects, " ")))
	}
	count, err := survey.Adopt(ctx, adoption)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("%s: imported %d by id and %d by what they aggregate", s.name, count.ByID, count.BySubjects)
	for _, note := range []struct {
		count int64
		text  string
	}{
		{count.Ambiguous, "are ambiguous, so their records will be rejected until that is settled"},
		{count.Known, "were known already"},
		{count.Nameless, "have no id, and are left as they are"},
		{count.Gone, "ids have no live DiSCO of their own"},
	} {
		if note.count > 0 {
			summary += fmt.Sprintf("; %d %s", note.count, note.text)
		}
	}
	return u.result(struct {
		Sink string `json:"sink"`
		audit.Adopted
	}{s.name, count}, summary+".")
}

func (u *upkeep) assign(ctx context.Context, i importing) error {
	ref, text := i.ref, fmt.Sprintf("%s will claim %s.", i.id, i.ref)
	if ref == "new" {
		ref, text = "", fmt.Sprintf("%s will be added as a new document.", i.id)
	}
	return u.withSinks(ctx, i.choice, u.withRegistry, func(sinks []openSink) error {
		sinks, err := depositor(sinks)
		if err == nil {
			err = sinks[0].FindTarget(ctx, ctx)
		}
		if err == nil {
			err = u.worker.Assign(ctx, sinks[0].Target().ID, i.id, ref)
		}
		if err != nil {
			return err
		}
		return u.result(map[string]any{"id": i.id, "ref": ref}, text+" If it has been rejected, replay it.")
	})
}
