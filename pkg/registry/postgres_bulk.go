package registry

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// postgresBulk sends each column as one array, so that a batch is one statement.
type postgresBulk struct{}

func (postgresBulk) selectRows(ctx context.Context, tx *sql.Tx, lookup lookup, keys [][]any, scan func(*sql.Rows) error) error {
	given, args := unnest(lookup.by, keys)
	limit := "ALL"
	if lookup.firstOnly {
		limit = "1"
	}
	rows, err := tx.QueryContext(ctx, fmt.Sprintf("SELECT found.* FROM %s, LATERAL (SELECT %s FROM %s t WHERE %s LIMIT %s) found",
		given, strings.Join(lookup.table.columns, ", "), lookup.table.name, sameAsGiven(lookup.by), limit), args...)
	if err != nil {
		return err
	}
	return eachRow(rows, scan)
}

func (postgresBulk) upsertRows(ctx context.Context, tx *sql.Tx, table *table, rows [][]any) error {
	given, args := unnest(table.columns, rows)
	_, err := tx.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM %s%s",
		table.name, strings.Join(table.columns, ", "), given, table.onConflict()), args...)
	return err
}

func (postgresBulk) deleteRows(ctx context.Context, tx *sql.Tx, table *table, keys [][]any) error {
	given, args := unnest(table.key(), keys)
	_, err := tx.ExecContext(ctx, fmt.Sprintf("DELETE FROM %s t USING %s WHERE %s",
		table.name, given, sameAsGiven(table.key())), args...)
	return err
}

// unnest returns a FROM item called "given" that holds rows, and its arguments.
func unnest(columns []string, rows [][]any) (item string, args []any) {
	arrays := make([]string, len(columns))
	for i := range columns {
		if _, isText := rows[0][i].(*string); isText {
			arrays[i], args = fmt.Sprintf("$%d::text[]", i+1), append(args, column[string](rows, i))
		} else {
			arrays[i], args = fmt.Sprintf("$%d::bigint[]", i+1), append(args, column[int64](rows, i))
		}
	}
	return "unnest(" + strings.Join(arrays, ", ") + ") AS given (" + strings.Join(columns, ", ") + ")", args
}

func column[T any](rows [][]any, index int) []T {
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = *row[index].(*T)
	}
	return values
}
