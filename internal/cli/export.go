package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harvest/internal/flow"
	"harvest/internal/preview"
	"harvest/internal/runner"
	"harvest/internal/wholefile"
)

func (in *invocation) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export FLOW STAGE [FILE]",
		Short: "Write a stage's current records to one XML, JSON-lines or zip file, or to standard output",
		Args:  cobra.RangeArgs(2, 3),
	}
	formatName := command.Flags().String("format", "", "xml, jsonl or zip; by default the file's extension, or jsonl")
	var of *runner.Stage
	var output, path string
	var format preview.Format
	choose := func(plan *flow.Plan, args []string) (stages []*runner.Stage, err error) {
		path = append(args, "-")[2]
		name, isKnown := cmp.Or(*formatName, strings.TrimPrefix(filepath.Ext(path), "."), "jsonl"), false
		if format, isKnown = preview.Formats[strings.ToLower(name)]; !isKnown || path == "" {
			return nil, errors.New("give a file that ends in .xml, .jsonl or .zip, or one of those in --format")
		}
		if of, output, err = findOutput(plan, args[1]); err != nil {
			return nil, err
		}
		stages, err = preview.Upstream(of)
		return slices.DeleteFunc(slices.Clone(plan.Stages), func(s *runner.Stage) bool { return !slices.Contains(stages, s) }), err
	}
	return in.rehearse(command, choose, func(op operation, f preview.Flow) (err error) {
		var total preview.Exported
		write := func(out io.Writer) (err error) {
			total, err = preview.Export(in.intake, f, of, output, format, out)
			return err
		}
		if path == "-" {
			err = write(in.Stdout)
		} else if err = replaceFile(path, write); err == nil {
			err = op.result(total, fmt.Sprintf("Exported %s to %s.", plural(total.Records, "record"), path))
		}
		if err == nil && total.Repeated > 0 {
			op.log.Warn("of records with the same id only the first is exported, which need not be the one that a target has", "left-out", total.Repeated)
		}
		if err == nil && total.Rejected > 0 {
			return exitError{fmt.Errorf("done, but without %s", plural(total.Rejected, "rejected record")), ExitRejected}
		}
		return err
	})
}

// findOutput takes a stage's name, or stage.output.
func findOutput(plan *flow.Plan, name string) (*runner.Stage, string, error) {
	for _, s := range plan.Stages {
		output, isOwn := strings.CutPrefix(name, s.Name+".")
		if s.Name == name || isOwn && output == runner.Main {
			return s, "", nil
		} else if isOwn && slices.Contains(s.Transform.Outputs, output) {
			return s, output, nil
		}
	}
	found, err := plan.Find(name)
	if err == nil {
		err = fmt.Errorf("%s is a subflow; name one of its stages, such as %s", name, found[len(found)-1].Name)
	}
	return nil, "", err
}

func replaceFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return badUsage(fmt.Errorf("%s is not a regular file; leave it out to write to standard output", path))
	}
	return wholefile.Write(path, 0o666, func(draft *os.File) error { return write(draft) })
}
