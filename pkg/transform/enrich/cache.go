package enrich

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"harvest/pkg/database"
	"harvest/pkg/outage"
)

const (
	memoryBytes = 64 << 20
	purgeEvery  = time.Hour
	// saveEvery lets the replies of a quick API share a commit. Those that a kill
	// finds unsaved are only asked for again.
	saveEvery       = time.Second
	maxUnsavedBytes = 4 << 20
	closingTime     = 10 * time.Second
)

// cache keeps replies in memory, and in the database if there is one.
type cache struct {
	maxAge time.Duration
	// variant is whatever a reply depends on besides its address.
	variant  string
	memory   *otter.Cache[string, *reply]
	underWay singleflight.Group
	// loads counts the replies that memory has lacked.
	loads atomic.Int64

	database func() *database.DB
	// mutex guards what follows.
	mutex   sync.Mutex
	session *database.Session
	// preloaded has nil for a key that the database lacks.
	preloaded     map[string]*reply
	unsaved       map[string]*replyRow
	unsavedBytes  int
	saved, purged time.Time
}

func newCache(maxAge time.Duration, variant string, db func() *database.DB) *cache {
	return &cache{maxAge: maxAge, variant: variant, database: db, unsaved: make(map[string]*replyRow), memory: otter.Must(&otter.Options[string, *reply]{
		MaximumWeight: memoryBytes,
		Weigher:       func(_ string, r *reply) uint32 { return uint32(cap(r.body)) + 256 },
	})}
}

// get calls fetch only once for an address that several threads want.
func (c *cache) get(ctx context.Context, address string, fetch func(context.Context, string) (*reply, error)) (*reply, error) {
	if c.maxAge == 0 {
		return fetch(ctx, address)
	}
	return c.remembered(ctx, c.keyOf(address), c.maxAge, func() (*reply, error) { return fetch(ctx, address) })
}

func (c *cache) keyOf(address string) string {
	digest := sha256.Sum256([]byte(address + " " + c.variant))
	// A short key keeps the index small, of which each save rewrites pages all over.
	return hex.EncodeToString(digest[:16])
}

func (c *cache) remembered(ctx context.Context, key string, maxAge time.Duration, fetch func() (*reply, error)) (*reply, error) {
	found, err, _ := c.underWay.Do(key, func() (any, error) {
		if found := c.recall(key, maxAge); found != nil {
			return found, nil
		}
		found, err := c.load(ctx, key)
		if err == nil && !found.isNewerThan(maxAge) {
			if found, err = fetch(); err == nil {
				err = c.store(ctx, key, found, maxAge)
			}
		}
		if err == nil {
			c.memory.Set(key, found)
		}
		return found, err
	})
	return found.(*reply), err
}

func (c *cache) recall(key string, maxAge time.Duration) *reply {
	if found, _ := c.memory.GetIfPresent(key); found.isNewerThan(maxAge) {
		return found
	}
	return nil
}

// load returns the database's reply, however old, or nil.
func (c *cache) load(ctx context.Context, key string) (found *reply, err error) {
	c.loads.Add(1)
	err = c.withSession(func(session *database.Session) error {
		var isKnown bool
		if found, isKnown = c.preloaded[key]; isKnown {
			delete(c.preloaded, key)
			return nil
		}
		return session.View(ctx, func(tx database.Tx) error {
			rows, err := (&replySet{Table: cacheTable}).Load(ctx, tx, anyReply, [][]any{{&key}})
			if len(rows) > 0 {
				found = rows[0].reply()
			}
			return err
		})
	})
	return found, err
}

// preload spares load a query for each of the addresses, unless its reply is large.
func (c *cache) preload(ctx context.Context, addresses []string) error {
	known := make(map[string]*reply, len(addresses))
	var keys [][]any
	for _, address := range addresses {
		key := c.keyOf(address)
		if _, isListed := known[key]; !isListed && c.recall(key, c.maxAge) == nil {
			known[key], keys = nil, append(keys, []any{&key})
		}
	}
	return c.withSession(func(session *database.Session) error {
		err := session.View(ctx, func(tx database.Tx) error {
			present, err := (&keySet{Table: keyTable}).Load(ctx, tx, anyKey, keys)
			if err != nil {
				return err
			}
			keys = keys[:0]
			for _, row := range present {
				delete(known, row.request)
				keys = append(keys, row.Fields())
			}
			small, err := (&replySet{Table: cacheTable}).Load(ctx, tx, smallReply, keys)
			for _, row := range small {
				known[row.request] = row.reply()
			}
			return err
		})
		if err == nil {
			c.preloaded = known
		}
		return err
	})
}

func (c *cache) store(ctx context.Context, key string, r *reply, maxAge time.Duration) error {
	return c.withSession(func(session *database.Session) error {
		c.unsaved[key] = rowOf(key, r, maxAge)
		if c.unsavedBytes += len(r.body); time.Since(c.saved) < saveEvery && c.unsavedBytes < maxUnsavedBytes {
			return nil
		}
		return c.save(ctx, session)
	})
}

func (c *cache) save(ctx context.Context, session *database.Session) error {
	err := session.Transact(ctx, func(tx database.Tx) error {
		if time.Since(c.purged) > purgeEvery {
			c.purged = time.Now()
			if _, err := tx.ExecContext(ctx, `DELETE FROM http_cache WHERE expires < $1`, c.purged.UnixMicro()); err != nil {
				return err
			}
		}
		// In one order, two copies of the stage cannot deadlock.
		var rows [][]any
		for _, key := range slices.Sorted(maps.Keys(c.unsaved)) {
			rows = append(rows, c.unsaved[key].Fields())
		}
		return tx.Upsert(ctx, cacheTable, rows)
	})
	// Kept after a failure, a row that the database refuses would fail every later save.
	clear(c.unsaved)
	if c.unsavedBytes = 0; err == nil {
		c.saved = time.Now()
	}
	return err
}

func (c *cache) hasDatabase() bool { return c.database != nil && c.database() != nil }

// withSession does nothing without a database. No failure of one is a record's fault.
func (c *cache) withSession(work func(*database.Session) error) (err error) {
	if !c.hasDatabase() {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.session == nil {
		if c.session, err = c.database().NewSession(); err != nil {
			return outage.Mark(err)
		}
	}
	return outage.Mark(work(c.session))
}

func (c *cache) close() error {
	if c.session == nil {
		return nil
	}
	if len(c.unsaved) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), closingTime)
		defer cancel()
		_ = c.save(ctx, c.session) // No record depends on it.
	}
	return c.session.Close()
}
