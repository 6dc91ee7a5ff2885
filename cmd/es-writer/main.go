// Command es-writer loads JSON documents into Elasticsearch or OpenSearch.
package main

import (
	"harvest/pkg/app"
	"harvest/pkg/sink/elastic"
)

func main() { app.Main(elastic.Kind()) }
