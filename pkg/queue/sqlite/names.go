package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"harvest/pkg/queue"
)

// nameRange is the names from from up to, but without, to, in byte order.
type nameRange struct{ from, to string }

// rangeOf returns a range that holds every name that pattern matches.
func rangeOf(pattern string) nameRange {
	switch wildcard := strings.IndexAny(pattern, "*>"); wildcard {
	case -1:
		return nameRange{pattern, after(pattern)}
	case 0:
		return nameRange{"", "\U0010FFFF"}
	default:
		// The stem is in the range because > matches an empty rest. A slash is
		// the byte after a dot.
		stem := pattern[:wildcard-1]
		return nameRange{stem, stem + "/"}
	}
}

// after returns a string between name and the next possible name.
func after(name string) string { return name + "!" }

// scanFunc runs a query and reads its first row, or returns sql.ErrNoRows.
type scanFunc func(ctx context.Context, query string, args []any, into ...any) error

// firstWaiting returns the first queue in names that matches pattern and has an
// unclaimed message, or "". It steps over other queues whatever their depth.
func firstWaiting(ctx context.Context, scan scanFunc, pattern string, names nameRange) (string, error) {
	for names.from < names.to {
		var name string
		err := scan(ctx, `SELECT queue FROM span WHERE queue >= ? AND queue < ? AND consumer = 0 ORDER BY queue LIMIT 1`,
			[]any{names.from, names.to}, &name)
		if errors.Is(err, sql.ErrNoRows) {
			break
		}
		if err != nil || queue.Match(pattern, name) {
			return name, err
		}
		names.from = after(name)
	}
	return "", nil
}
