package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"harvest/pkg/stage"
)

// readMindingDropped reports the sources that a flow's stage has records of and reads no longer,
// since those would stay in the targets for ever. It reads the others all the same,
// unless one of them is new: that may be the same source under another name.
func (o *sourceOutput) readMindingDropped(source stage.Source) error {
	named, isNamed := source.(stage.Named)
	if !isNamed || !o.isInFlow() || o.originals == nil || o.Reprocess || o.isPartlyChosen() {
		return o.readAndRefill(source)
	}
	var dropped, added []string
	err := o.retry(func(ctx context.Context) (err error) {
		dropped, added, err = o.compareSources(ctx, named.SourceNames())
		return err
	})
	if err != nil {
		return err
	}
	var problems []error
	for _, name := range dropped {
		successor := "NEW"
		if len(added) == 1 {
			successor = added[0]
		}
		problems = append(problems, fmt.Errorf("the source %q has stored records, but this stage no longer reads it\n"+
			"  if it has moved: harvest registry rename source %[1]q %[2]q\n"+
			"  if its records are to leave the targets: harvest remove --source %[1]q\n"+
			"  if they are to stay as they are: harvest registry forget --source %[1]q", name, successor))
	}
	if len(dropped) > 0 && len(added) > 0 {
		return errors.Join(problems...)
	}
	return errors.Join(append(problems, o.readAndRefill(source))...)
}

func (o *sourceOutput) compareSources(ctx context.Context, names []string) (dropped, added []string, err error) {
	feeds, err := o.originals.Feeds(ctx, o.reader(), "")
	added = slices.Clone(names)
	for i := 0; i < len(feeds) && err == nil; i++ {
		stored := feeds[i].Source
		if added = slices.DeleteFunc(added, func(name string) bool { return name == stored }); slices.Contains(names, stored) {
			continue
		}
		var isDropped bool
		if isDropped, err = o.isLeftWithRecords(ctx, stored); isDropped {
			dropped = append(dropped, stored)
		}
	}
	return dropped, added, err
}

// isLeftWithRecords is false for a source that another reader has taken over.
func (o *sourceOutput) isLeftWithRecords(ctx context.Context, source string) (bool, error) {
	if slices.ContainsFunc(o.stages, func(other *Stage) bool { return other != o.Stage && slices.Contains(other.firstNames, source) }) {
		return false, nil
	}
	readers, err := o.originals.Feeds(ctx, "", source)
	if err != nil || len(readers) > 1 {
		return false, err
	}
	size, err := o.originals.Size(ctx, o.reader(), source)
	return size > 0, err
}
