// Command file-writer writes records to a folder or a log.
package main

import (
	"harvest/pkg/app"
	"harvest/pkg/sink/files"
)

func main() { app.Main(files.Kind()) }
