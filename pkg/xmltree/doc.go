// Package xmltree holds XML documents as the XPath data model sees them.
//
// A [Parser] reads XML 1.0 with namespaces into a [Document]: an immutable
// tree in one flat array, which any number of goroutines may read at once. A
// [Node] is a small comparable value that points into it, and a [Name] is
// interned, so that walking a tree and testing names allocate nothing.
//
// New content is written to a [Writer], which declares the namespaces that it
// needs and passes it on to a [Receiver]: a [Builder] makes a tree of it, and
// package serial makes text of it.
//
// Input is not trusted. The parser opens no file and no connection unless it
// is given a [Resolver], and it works within [Limits].
package xmltree
