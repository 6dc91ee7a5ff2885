// Package elastic is es-writer, the sink for Elasticsearch 7 to 9 and OpenSearch.
package elastic

import (
	"context"
	"fmt"
	"net/url"
	"sync/atomic"

	"harvest/pkg/internal/esclient"
	"harvest/pkg/stage"
)

// Settings are those of es-writer.
type Settings struct {
	URL          string `setting:"es-url,required" help:"the address of Elasticsearch or OpenSearch, such as http://localhost:9200"`
	Index        string `setting:"index,required" help:"the index, which is created if it is missing, or an alias of one index"`
	MappingFile  string `setting:"es-mapping-file,path" help:"a JSON file with the mapping for a new index, and perhaps its settings, such as GET /index returns"`
	SettingsFile string `setting:"es-settings-file,path" help:"a JSON file with the settings for a new index"`
	Pipeline     string `setting:"es-pipeline" help:"the ingest pipeline that each document goes through"`
	Username     string `setting:"es-username,secret" help:"the user, for basic authentication"`
	Password     string `setting:"es-password,secret" help:"that user's password"`
	APIKey       string `setting:"es-api-key,secret" help:"an API key, encoded or as id:key, in place of a user and password"`
	CAFile       string `setting:"es-ca-file,path" help:"a PEM file with the authority that signed the server's certificate"`
}

// Kind declares es-writer.
func Kind() stage.Kind {
	return stage.NewSink(stage.Spec{
		Name:    "es-writer",
		Summary: "Write JSON records to an index of Elasticsearch or OpenSearch",
		Reads:   "rmap.harvest.json.>",
		Accepts: []string{"json"},
	}, Settings{}, open)
}

type sink struct {
	*esclient.Client
	index      string
	definition definition
	// isDefined says that the user gave some of it.
	isDefined bool
	bulkQuery string
	homes     esclient.Homes
	// requestBytes is the size to aim for. It falls when the server refuses one.
	requestBytes atomic.Int64

	// checked is the UUID of the index that last passed checkDefinition.
	checked atomic.Pointer[string]
	// created is the identity of the index that this sink last created.
	created atomic.Pointer[string]
}

func open(_ context.Context, settings Settings, env stage.Env) (stage.Sink, error) {
	if err := esclient.CheckIndexName(settings.Index); err != nil {
		return nil, fmt.Errorf("index: %q %w", settings.Index, err)
	}
	definition, err := readDefinition(settings)
	if err != nil {
		return nil, err
	}
	client, err := esclient.New(esclient.Config{URL: settings.URL, Username: settings.Username, Password: settings.Password,
		APIKey: settings.APIKey, CAFile: settings.CAFile, Connections: env.Threads})
	if err != nil {
		return nil, err
	}
	s := &sink{Client: client, index: settings.Index, definition: definition, bulkQuery: "filter_path=items.*.status,items.*.error"}
	if settings.Pipeline != "" {
		s.bulkQuery += "&pipeline=" + url.QueryEscape(settings.Pipeline)
	}
	s.isDefined = settings.MappingFile != "" || settings.SettingsFile != ""
	s.homes.Limit = maxHomes
	s.requestBytes.Store(usualRequestBytes)
	return s, nil
}
