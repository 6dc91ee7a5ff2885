// Command load-disco loads DiSCOs into RMap or a folder.
package main

import (
	"harvest/pkg/app"
	"harvest/pkg/sink/disco"
)

func main() { app.Main(disco.Kind()) }
