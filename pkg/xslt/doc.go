// Package xslt compiles and runs XSLT stylesheets.
//
// It is a basic XSLT 2.0 processor with 1.0 compatibility, EXSLT, and these
// parts of XSLT 3.0: text value templates, xsl:mode, xsl:try, xsl:iterate,
// xsl:where-populated, static variables and unions as steps of patterns. The
// rest of 3.0 is a compile error that names it. Where the standard leaves a
// choice, it chooses as Saxon-HE does.
//
// Compile a stylesheet once, with [CompileFile], and call
// [Stylesheet.Transform] from as many goroutines as you like.
//
// A stylesheet reads only under its own folder unless [Options] allow more,
// and never writes: result documents come back as bytes. [Limits] bound the
// recursion, time, memory and output of each transformation.
//
// Inside, modules are read into a tree of elements, which is compiled to
// closures that push their results straight into a serialiser. Optimisations
// are the functions named rewrite..., which [Options].NoRewrites turns off.
package xslt
