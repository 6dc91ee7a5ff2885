// Package xslt compiles and runs XSLT stylesheets.
//
// It is a basic XSLT 2.0 processor with 1.0 compatibility, EXSLT, and these
// parts of XSLT 3.0: text value templates, xsl:mode, xsl:try, xsl:iterate,
// xsl:where-populated, static variables and unions as steps of patterns.
// Anything else is a compile error that names it. Where
// the standard leaves a choice, it chooses as Saxon-HE does.
//
// Compile a stylesheet once, with [CompileFile], and call
// [Stylesheet.Transform] from as many goroutines as you like.
//
// A stylesheet reads only under its own folder unless [Options] allow more,
// and never writes: result documents come back as bytes. [Limits] bound the
// recursion, time, memory and output of each transformation.
package xslt
