package enrich

import (
	"time"

	"harvest/pkg/database"
)

var (
	cacheTable = &database.Table{Name: "http_cache", KeyColumns: 1,
		Columns: []string{"request", "fetched", "expires", "status", "content_type", "body"}}
	keyTable = &database.Table{Name: cacheTable.Name, KeyColumns: 1, Columns: cacheTable.Key()}

	anyKey   = database.Lookup{Table: keyTable, By: keyTable.Key()}
	anyReply = database.Lookup{Table: cacheTable, By: cacheTable.Key()}
	// smallReply finds those of which a whole batch's fit in memory.
	smallReply = database.Lookup{Table: cacheTable, By: cacheTable.Key(), Where: "coalesce(length(t.body), 0) <= 16384"}
)

type (
	keySet   = database.RowSet[string, keyRow, *keyRow]
	replySet = database.RowSet[string, replyRow, *replyRow]
)

type keyRow struct{ request string }

func (r *keyRow) Key() string   { return r.request }
func (r *keyRow) Fields() []any { return []any{&r.request} }

type replyRow struct {
	keyRow
	fetched, expires, status int64
	contentType              string
	body                     []byte
}

func (r *replyRow) Fields() []any {
	return []any{&r.request, &r.fetched, &r.expires, &r.status, &r.contentType, &r.body}
}

func rowOf(key string, r *reply, maxAge time.Duration) *replyRow {
	return &replyRow{keyRow{key}, r.fetched.UnixMicro(), r.fetched.Add(maxAge).UnixMicro(), int64(r.status), r.contentType, r.body}
}

func (r *replyRow) reply() *reply {
	return &reply{status: int(r.status), contentType: r.contentType, body: r.body, fetched: time.UnixMicro(r.fetched)}
}
