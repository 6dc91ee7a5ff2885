// Package esreader is es-reader, the source that reads a snapshot of an index
// of Elasticsearch or OpenSearch.
package esreader

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"harvest/pkg/internal/esclient"
	"harvest/pkg/outage"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// Settings are those of es-reader. The credentials have names of their own, so
// that those of a flow's target are not sent to its source.
type Settings struct {
	URL      string `setting:"read-es-url,required" help:"the address of the Elasticsearch or OpenSearch to read, such as http://localhost:9200"`
	Index    string `setting:"read-index,required" help:"the index or alias to read, or several, as in logs-*,other"`
	Query    string `setting:"read-query" help:"read only what matches this query, in JSON or as a query string such as year:2026"`
	Slices   int    `setting:"read-slices" help:"how many parts of the index to read at once"`
	Username string `setting:"read-es-username,secret" help:"the user, for basic authentication"`
	Password string `setting:"read-es-password,secret" help:"that user's password"`
	APIKey   string `setting:"read-es-api-key,secret" help:"an API key, encoded or as id:key, in place of a user and password"`
	CAFile   string `setting:"read-es-ca-file,path" help:"a PEM file with the authority that signed the server's certificate"`
}

const maxSlices = 64

// Kind declares es-reader.
func Kind() stage.Kind {
	return stage.NewSource(stage.Spec{
		Name:        "es-reader",
		Summary:     "Read a snapshot of an index of Elasticsearch or OpenSearch",
		Tag:         "es",
		ContentType: "application/json",
	}, Settings{Slices: 2}, open)
}

type source struct {
	*esclient.Client
	scan    esclient.Scan
	outages outage.Policy
	// name is the index's, and sourceName the same unless source-name is given.
	name, sourceName string
}

func open(_ context.Context, settings Settings, env stage.Env) (stage.Source, error) {
	for name := range strings.SplitSeq(settings.Index, ",") {
		if err := esclient.CheckIndexName(strings.ReplaceAll(strings.TrimPrefix(name, "-"), "*", "x")); err != nil {
			return nil, fmt.Errorf("read-index: %q %w", name, err)
		}
	}
	if settings.Slices < 1 || settings.Slices > maxSlices {
		return nil, fmt.Errorf("read-slices must be from 1 to %d", maxSlices)
	}
	query, err := parseQuery(settings.Query)
	if err != nil {
		return nil, fmt.Errorf("read-query: %w", err)
	}
	client, err := esclient.New(esclient.Config{Prefix: "read-", URL: settings.URL, Username: settings.Username,
		Password: settings.Password, APIKey: settings.APIKey, CAFile: settings.CAFile, Connections: settings.Slices})
	if err != nil {
		return nil, err
	}
	scan := esclient.Scan{Index: settings.Index, Query: query, Slices: settings.Slices}
	address := client.Address(settings.Index)
	s := &source{client, scan, env.Outages, address.Host + "/" + strings.TrimPrefix(address.Path, "/"), ""}
	if s.sourceName = s.name; env.IsSourceNamed {
		s.sourceName = env.SourceName
	}
	return s, nil
}

// SourceNames implements stage.Named.
func (s *source) SourceNames() []string { return []string{s.sourceName} }

// parseQuery returns a query clause, or nil for everything.
func parseQuery(text string) (json.RawMessage, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	if !strings.HasPrefix(text, "{") {
		return json.Marshal(map[string]any{"query_string": map[string]string{"query": text}})
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &members); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if len(members) != 1 {
		return nil, errors.New(`give one clause, such as {"term":{"year":2026}}; size, sort and the like do not apply`)
	}
	if clause := members["query"]; clause != nil {
		return json.Marshal(clause)
	}
	return json.Marshal(members)
}

func (s *source) Read(ctx context.Context, out stage.Output) error {
	// Readers with different queries must not sweep each other's records.
	listing, err := out.Listing(s.sourceName, fmt.Sprintf("%s %.8x", s.name, sha256.Sum256(s.scan.Query)))
	if err != nil {
		return err
	}
	if err := listing.Begin(); err != nil {
		return err
	}
	var homes esclient.Homes
	scan := s.scan
	scan.Retry, scan.Expect = s.outages.Retry, out.Expect
	scan.Visit = func(hit esclient.Hit) error {
		r := &record.Record{ID: esclient.RecordID(hit.ID, hit.Source), Body: hit.Source}
		if hit.Routing != "" {
			r.Headers = map[string]string{esclient.HeaderRouting: hit.Routing}
		}
		var cause error
		if len(hit.Source) == 0 {
			cause = errors.New("the index keeps no _source, so its documents cannot be read")
		} else if hit.Index != scan.Index {
			cause = homes.Check("", hit.Index, hit.ID)
		}
		if cause != nil {
			return listing.Reject(r, cause)
		}
		return listing.Emit(r)
	}
	if err := s.Client.Read(ctx, scan); err != nil {
		return fmt.Errorf("read %s: %w", s.Address(scan.Index), err)
	}
	if err := listing.Complete(); err != nil {
		return err
	}
	return out.Sweep(s.sourceName, false)
}
