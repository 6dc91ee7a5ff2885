package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"harvest/pkg/record"
)

// origin is an archive, or a folder of plain files.
type origin struct {
	source, uri, harvestID string
	// used has the ids that its records have taken.
	used *ledger
}

func (r *run) newOrigin(source, name string, used *ledger) origin {
	uri := "file:" + escape(name)
	return origin{source: sourceName(source), uri: uri, harvestID: uri + "@" + r.began, used: used}
}

func (f *file) originOf(it item) *origin {
	if it.inArchive {
		return &f.asArchive
	}
	return &f.asPlain
}

// readRecord emits, rejects or skips an item that is no container.
func (f *file) readRecord(ctx context.Context, it item, head []byte, rest io.Reader) error {
	body, err := readBody(head, rest, it.size)
	switch {
	case errors.Is(err, errTooLarge):
		f.reject(it, nil, err)
	case err != nil:
		return err
	case !f.matcher.keeps(body):
		leftOut := f.newRecord(it, nil)
		leftOut.Deleted, leftOut.Filtered = true, true
		f.stop(f.out.Emit(leftOut))
	case len(body) == 0:
		// This is what a failed download or a full disk leaves.
		f.reject(it, nil, errors.New("the file is empty"))
	default:
		f.emitOnce(ctx, it, body)
	}
	return nil
}

// emitOnce keeps a second record with the same source and id from replacing the first.
func (f *file) emitOnce(ctx context.Context, it item, body []byte) {
	from := f.originOf(it)
	switch used, err := from.used.note(ctx, from.source+"\x00"+it.path, body); {
	case err != nil:
		f.stop(err)
	case used == firstUse:
		f.stop(f.out.Emit(f.newRecord(it, body)))
	case used == sameContent:
		f.out.Skip()
	case it.inArchive:
		f.reject(it, body, fmt.Errorf("an earlier entry is also called %s, and has other content", it.path))
	default:
		f.reject(it, body, fmt.Errorf("an earlier file is also called %s, and has other content; "+
			"rename one, or give a folder that holds both", it.path))
	}
}

func (f *file) reject(it item, body []byte, cause error) {
	f.stop(f.out.Reject(f.newRecord(it, body), fmt.Errorf("%s: %w", f.location, cause)))
}

func (f *file) newRecord(it item, body []byte) *record.Record {
	from, path := f.originOf(it), escape(it.path)
	return &record.Record{
		ID:   "file:" + path,
		Date: it.date.UTC().Truncate(time.Millisecond),
		Headers: map[string]string{
			record.HeaderRecordSrc:   from.uri + "#" + path,
			record.HeaderHarvestSrc:  from.uri,
			record.HeaderHarvestID:   from.harvestID,
			record.HeaderHarvestDate: f.modified,
		},
		Body:    body,
		Lineage: record.Lineage{Source: from.source},
	}
}
