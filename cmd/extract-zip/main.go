// Command extract-zip queues the records in archives, folders and files.
package main

import (
	"harvest/pkg/app"
	"harvest/pkg/source/archive"
)

func main() { app.Main(archive.Kind()) }
