// Package serial writes XML content as bytes, by the xml, html, xhtml and text
// methods of "XSLT 2.0 and XQuery 1.0 Serialization".
//
// [Append] writes a node. To write content as it is made, or many documents
// with the same parameters, [Compile] them once and reuse a [Serializer].
package serial

import (
	"fmt"

	"harvest/pkg/xmltree"
)

// An Error is a serialisation error.
type Error struct {
	Code    string // as in the specification, such as SERE0008
	Message string
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

func errorf(code, format string, args ...any) error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

// Append appends n to dst. The error is an [*Error].
func Append(dst []byte, n xmltree.Node, p Params) ([]byte, error) {
	f, err := Compile(p)
	if err != nil {
		return dst, err
	}
	var s Serializer
	s.Begin(f, dst)
	if s.Copy(n, true) != nil {
		return dst, errorf("SENR0001", "the %s %s cannot be serialised without an element", n.Kind(), n.QName())
	}
	return s.Finish()
}

// A Serializer turns what is written to it into bytes, one document after
// another. Call Begin, write the content, and call Finish.
//
// The zero Serializer is ready for use. It must not be copied.
type Serializer struct {
	xmltree.Writer
	out emitter
}

// Begin starts a document that will be appended to dst.
func (s *Serializer) Begin(f *Format, dst []byte) {
	s.out.reset(f, dst)
	s.Reset(&s.out)
}

// Len returns about how many bytes of the document have been written.
func (s *Serializer) Len() int {
	return len(s.out.buf) - s.out.start + len(s.out.gathered) + s.out.preludeLen
}

// Method returns the output method, which is no longer Auto after Finish.
func (s *Serializer) Method() Method { return s.out.method }

// Finish returns dst with the document appended, or dst as it was and the
// first [*Error]. Every element must have been ended.
func (s *Serializer) Finish() ([]byte, error) {
	e := &s.out
	e.finish()
	buf, err := e.buf, e.err
	e.buf = nil
	if err == nil {
		buf, err = e.format.charset.convert(buf, e.start)
	}
	if err != nil {
		return buf[:e.start], err
	}
	return buf, nil
}
