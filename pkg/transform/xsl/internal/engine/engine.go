// Package engine runs XSLT 1.0 with EXSLT on libxml2 and libxslt. It is all
// that package xsl knows of either library.
package engine

/*
#cgo pkg-config: libexslt libxslt libxml-2.0
#include <stdlib.h>
#include "bridge.h"
*/
import "C"

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"unsafe"

	"github.com/lestrrat-go/libxml2/parser"
)

// Entities and default attributes come from the internal subset alone: the
// bridge reads nothing while a record is parsed.
const parseOptions = parser.XMLParseNoEnt | parser.XMLParseDTDAttr | parser.XMLParseNoNet | parser.XMLParseNoCDATA

// Stylesheet is a compiled stylesheet. Apply may be called from many goroutines.
type Stylesheet struct {
	// Params names the global parameters that are in no namespace.
	Params []string

	compiled C.xsltStylesheetPtr
	folder   *C.char
}

// Result is what one input yields.
type Result struct {
	Principal []byte
	// Documents are in the order in which the stylesheet began them.
	Documents []Document
	// Messages holds the text of each xsl:message that did not terminate.
	Messages []string
}

// Document is a result document.
type Document struct {
	Href string
	Body []byte
}

// Compile reads a stylesheet, and what it includes, from local files.
func Compile(path string) (*Stylesheet, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	uri := C.CString((&url.URL{Path: path}).EscapedPath())
	defer C.free(unsafe.Pointer(uri))

	j := beginJob()
	defer j.end()
	compiled := C.job_compile(j.c, uri)
	if compiled == nil {
		return nil, errors.New(j.cause())
	}
	return &Stylesheet{
		Params:   j.texts(C.NOTE_PARAM),
		compiled: compiled,
		folder:   C.CString(strings.TrimSuffix(folder, "/") + "/"),
	}, nil
}

// Close frees the stylesheet. No call to Apply may be under way or follow.
func (s *Stylesheet) Close() {
	C.xsltFreeStylesheet(s.compiled)
	C.free(unsafe.Pointer(s.folder))
	s.compiled, s.folder = nil, nil
}

// Apply transforms input, with params as strings. It stops when ctx ends, and
// returns the cause. Even with an error, the result holds the messages so far.
func (s *Stylesheet) Apply(ctx context.Context, input []byte, params map[string]string) (Result, error) {
	if len(input) == 0 {
		return Result{}, errors.New("not well-formed XML: the record is empty")
	}
	j := beginJob()
	defer j.end()

	doc, err := parser.New(parseOptions).Parse(input)
	if err == nil {
		defer doc.Free()
	}
	if err != nil || j.failed() {
		return Result{}, j.parseError()
	}

	if C.job_prepare(j.c, s.compiled, C.uintptr_t(doc.Pointer()), s.folder) == 0 {
		return Result{}, errors.New(j.cause())
	}
	defer C.job_release(j.c)
	for name, value := range params {
		j.setParam(name, value)
	}
	j.apply(ctx, doc.Pointer())
	return j.result(ctx)
}
