package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"harvest/internal/live"
	"harvest/internal/runner"
	"harvest/internal/stores"
	"harvest/pkg/record"
)

// tryTransform prints what a transform makes of each file, with no queue.
func (in *invocation) tryTransform(ctx context.Context, transform *runner.Stage, files []string) error {
	if err := transform.Open(ctx, in.env()); err != nil {
		return badUsage(err)
	}
	var problems []error
	code := ExitRejected
	for _, file := range files {
		if in.intake.Err() != nil {
			problems, code = append(problems, runner.ErrStopped), ExitFailed
			break
		}
		input, err := in.readRecord(file)
		if err != nil {
			problems, code = append(problems, err), ExitFailed
		} else if results, err := transform.Try(in.intake, input); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", file, err))
		} else if err := in.printResults(file, results); err != nil {
			return err
		}
	}
	if err := runner.Close([]*runner.Stage{transform}); err != nil || len(problems) == 0 {
		return err
	}
	return exitError{errors.Join(problems...), code}
}

// readRecord reads a file, or standard input for "-". No queue has to carry
// it, so it may be larger than a record.
func (in *invocation) readRecord(file string) (r *record.Record, err error) {
	r = &record.Record{ID: "file:" + filepath.Base(file)}
	if file == "-" {
		r.Body, err = io.ReadAll(in.Stdin)
	} else {
		r.Body, err = os.ReadFile(file)
	}
	return r, err
}

func (in *invocation) printResults(file string, results []*record.Record) (err error) {
	if len(results) == 0 {
		fmt.Fprintf(in.Stderr, "%s: no result, so the record would be filtered out\n", printable(file))
	}
	for _, result := range results {
		if in.asJSON {
			err = record.WriteLine(in.Stdout, result.Line())
		} else {
			err = in.printBody(result, len(results) > 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *invocation) printBody(result *record.Record, isOneOfMany bool) error {
	if isOneOfMany {
		fmt.Fprintf(in.Stderr, "==> %s\n", printable(result.ID))
	}
	_, err := in.Stdout.Write(result.Body)
	if err == nil && !bytes.HasSuffix(result.Body, []byte("\n")) && utf8.Valid(result.Body) {
		_, err = io.WriteString(in.Stdout, "\n")
	}
	return err
}

// giveLiveValues is for a lone stage that is tried on files.
func (in *invocation) giveLiveValues(lone *runner.Stage, shared *stores.Settings) error {
	if len(lone.Live) == 0 {
		return nil
	}
	if err := in.takeStoresHere(shared); err != nil {
		return err
	}
	settings, err := shared.ReadLive(in.intake, ".", live.Active)
	if err != nil {
		return err
	}
	return lone.UseLive(settings)
}
