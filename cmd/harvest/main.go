// Command harvest runs flows and looks after their queues.
package main

import (
	"harvest/pkg/app"
	"harvest/pkg/sink/disco"
	"harvest/pkg/sink/elastic"
	"harvest/pkg/sink/files"
	"harvest/pkg/source/archive"
	"harvest/pkg/transform/xsl"
)

func main() {
	app.MainOperator(archive.Kind(), xsl.Kind(), disco.Kind(), elastic.Kind(), files.Kind())
}
