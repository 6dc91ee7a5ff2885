// Command transform-xsl runs records through an XSLT stylesheet.
package main

import (
	"harvest/pkg/app"
	"harvest/pkg/transform/xsl"
)

func main() { app.Main(xsl.Kind()) }
