package esclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"harvest/pkg/internal/remote"
)

const (
	// keepAlive outlasts an outage of the queue between two pages.
	keepAlive      = "15m"
	releaseTimeout = 5 * time.Second
)

// Scan reads the documents of an index as they were at one moment.
type Scan struct {
	// Index may be an alias, a pattern or a list.
	Index string
	// Query is a query clause; nil matches everything.
	Query json.RawMessage
	// Fields limits _source, which the index may then lack; nil means all of it.
	Fields []string
	// Slices is how many parts to read at once, where the server allows it.
	Slices int
	// Retry repeats a request that is safe to repeat; nil means never.
	Retry func(ctx context.Context, try func() error) error
	// Expect, if set, is told the size of each slice.
	Expect func(documents int)
	// Visit is called from one goroutine for each slice.
	Visit func(Hit) error
}

// Hit is one document.
type Hit struct {
	Index   string          `json:"_index"`
	ID      string          `json:"_id"`
	Routing string          `json:"_routing"`
	Version int64           `json:"_version"`
	Source  json.RawMessage `json:"_source"`
	Sort    json.RawMessage `json:"sort"`
}

type object = map[string]any

type scanner struct {
	*Client
	Scan
	lacksSource bool
}

// pointInTimeAPI is one of the two spellings of the same feature.
type pointInTimeAPI struct{ open, openQuery, release, idKey string }

var pointInTimeAPIs = []pointInTimeAPI{
	{"/_search/point_in_time", "&allow_partial_pit_creation=false", "/_search/point_in_time", "pit_id"}, // OpenSearch
	{"/_pit", "", "/_pit", "id"}, // Elasticsearch
}

// errUnsupported marks a refusal that an older server would give.
var errUnsupported = errors.New("the request was refused")

// Read visits every document that matches, or returns an error.
//
// It uses a point in time, which slices can share and whose pages can be asked
// for again. A server that cannot page through one gets a single scroll.
func (c *Client) Read(ctx context.Context, scan Scan) error {
	s := &scanner{Client: c, Scan: scan}
	err := s.read(ctx)
	if s.Fields != nil && err != nil && strings.Contains(err.Error(), "_source is disabled") {
		s.lacksSource = true
		return s.read(ctx)
	}
	return err
}

func (s *scanner) read(ctx context.Context) error {
	if s.Retry == nil {
		s.Retry = func(_ context.Context, try func() error) error { return try() }
	}
	if err := s.Retry(ctx, func() error { return s.refresh(ctx) }); err != nil {
		return err
	}
	for _, api := range pointInTimeAPIs {
		opened, err := s.ask(ctx, "/"+s.Index+api.open, closedToo+"&keep_alive="+keepAlive+api.openQuery, nil)
		if errors.Is(err, errUnsupported) {
			continue
		} else if err != nil {
			return err
		}
		id := cmp.Or(opened.PitID, opened.ID)
		defer s.release(ctx, api.release, object{api.idKey: id})
		// Without _shard_doc no cheap order is total, and pages would skip documents.
		if _, err := s.ask(ctx, "/_search", strictly, s.pageRequest(id, 1)); errors.Is(err, errUnsupported) {
			break
		} else if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		for slice := range max(1, s.Slices) {
			group.Go(func() error { return s.readSlice(ctx, id, slice) })
		}
		return group.Wait()
	}
	return s.scroll(ctx)
}

// refresh makes the latest writes visible. An account that may only read does without.
func (s *scanner) refresh(ctx context.Context) error {
	reply, err := s.Call(ctx, http.MethodPost, "/"+s.Index+"/_refresh", "", nil)
	if err == nil && IsNoIndex(reply) {
		return ErrNoIndex
	}
	return err
}

const (
	strictly = "allow_partial_search_results=false"
	// closedToo makes a closed index an error, where a pattern would pass over its documents.
	closedToo = "expand_wildcards=open,closed"
)

func (s *scanner) request(size int, more object) object {
	request := object{"size": size, "version": true}
	if s.Query != nil {
		request["query"] = s.Query
	}
	if s.lacksSource {
		request["_source"] = false
	} else if s.Fields != nil {
		request["_source"] = s.Fields
	}
	maps.Copy(request, more)
	return request
}

func (s *scanner) pageRequest(id string, size int) object {
	return s.request(size, object{
		"pit": object{"id": id, "keep_alive": keepAlive}, "sort": []object{{"_shard_doc": "asc"}}, "track_total_hits": false,
	})
}

const (
	firstPageHits = 100
	maxPageHits   = 2000
	pageBytes     = 4 << 20
)

func (s *scanner) readSlice(ctx context.Context, id string, slice int) error {
	var progress progress
	var after json.RawMessage
	for size := firstPageHits; ; {
		request := s.pageRequest(id, size)
		if s.Slices > 1 {
			request["slice"] = object{"id": slice, "max": s.Slices}
		}
		if request["track_total_hits"] = after == nil; after != nil {
			request["search_after"] = after
		}
		page, err := s.ask(ctx, "/_search", strictly, request)
		if errors.Is(err, errPageTooLarge) && size > 1 {
			size = max(1, size/8)
			continue
		} else if err != nil {
			return err
		}
		if isDone, err := s.take(page, &progress); isDone || err != nil {
			return err
		}
		hits := page.Hits.Hits
		id, after = cmp.Or(page.PitID, id), hits[len(hits)-1].Sort
		size = min(maxPageHits, max(1, pageBytes/(1+page.bytes/len(hits))))
	}
}

func (s *scanner) scroll(ctx context.Context) error {
	page, err := s.ask(ctx, "/"+s.Index+"/_search", strictly+"&"+closedToo+"&scroll="+keepAlive,
		s.request(5*firstPageHits, object{"sort": []string{"_doc"}, "track_total_hits": true}))
	if err != nil {
		return err
	}
	id := page.ScrollID
	defer func() { s.release(ctx, "/_search/scroll", object{"scroll_id": id}) }()
	for progress := new(progress); ; {
		if isDone, err := s.take(page, progress); isDone || err != nil {
			return err
		}
		// To ask again after a lost reply would skip a page.
		if page, err = s.askOnce(ctx, "/_search/scroll", "", object{"scroll_id": id, "scroll": keepAlive}); err != nil {
			return err
		}
		id = cmp.Or(page.ScrollID, id)
	}
}

// progress counts the documents of one slice against the server's total.
type progress struct{ read, total int }

func (s *scanner) take(page *page, p *progress) (isDone bool, err error) {
	if p.read == 0 {
		if page.Hits.Total == nil || page.Hits.Total.Relation != "eq" {
			return false, errors.New("the server did not say how many documents there are")
		}
		if p.total = page.Hits.Total.Value; s.Expect != nil {
			s.Expect(p.total)
		}
	}
	for _, hit := range page.Hits.Hits {
		if err := s.Visit(hit); err != nil {
			return false, err
		}
	}
	p.read += len(page.Hits.Hits)
	if p.read > p.total || p.read < p.total && len(page.Hits.Hits) == 0 {
		return false, fmt.Errorf("the server counted %d documents, but gave %d", p.total, p.read)
	}
	return p.read == p.total, nil
}

// release frees the server early; it would do so itself after keepAlive.
func (s *scanner) release(ctx context.Context, path string, request object) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	_, _ = s.send(ctx, http.MethodDelete, path, "", request)
}

func (s *scanner) send(ctx context.Context, method, path, query string, request object) (*remote.Reply, error) {
	if request == nil {
		return s.Call(ctx, method, path, query, nil)
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	return s.Call(ctx, method, path, query, body)
}

func (s *scanner) ask(ctx context.Context, path, query string, request object) (answer *page, err error) {
	err = s.Retry(ctx, func() (err error) {
		answer, err = s.askOnce(ctx, path, query, request)
		return err
	})
	return answer, err
}

func (s *scanner) askOnce(ctx context.Context, path, query string, request object) (*page, error) {
	reply, err := s.send(ctx, http.MethodPost, path, query, request)
	switch {
	case err != nil:
		return nil, err
	case reply.Status == http.StatusOK:
		return parsePage(reply)
	case IsNoIndex(reply):
		return nil, ErrNoIndex
	case reply.Status == http.StatusBadRequest, reply.Status == http.StatusNotFound, reply.Status == http.StatusMethodNotAllowed,
		reply.Status == http.StatusForbidden && request == nil:
		return nil, fmt.Errorf("%w: %s", errUnsupported, reply)
	}
	return nil, s.Unexpected(reply)
}
