package xslt_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harvest/pkg/xslt"
)

// sheet wraps declarations in a stylesheet, whose second line they start on.
func sheet(version, declarations string) string {
	return `<xsl:stylesheet version="` + version + `" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"` +
		` xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:f="urn:f" xmlns:err="http://www.w3.org/2005/xqt-errors"` +
		` xmlns:exsl="http://exslt.org/common" xmlns:func="http://exslt.org/functions"` +
		` extension-element-prefixes="exsl func" exclude-result-prefixes="xs f err">` +
		"\n" + declarations + `<xsl:output omit-xml-declaration="yes"/></xsl:stylesheet>`
}

// root makes the template for the document node.
func root(body string) string { return `<xsl:template match="/">` + body + `</xsl:template>` }

func compile(t testing.TB, source string, options xslt.Options) *xslt.Stylesheet {
	t.Helper()
	s, err := xslt.Compile([]byte(source), "", options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func transform(t testing.TB, s *xslt.Stylesheet, input string, run xslt.Run) string {
	t.Helper()
	result, err := s.Transform(t.Context(), []byte(input), run)
	if err != nil {
		t.Fatal(err)
	}
	return string(result.Principal.Body)
}

func wantOutput(t *testing.T, s *xslt.Stylesheet, input string, run xslt.Run, want string) {
	t.Helper()
	if got := transform(t, s, input, run); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// wantError checks the code and a phrase, and returns the error.
func wantError(t *testing.T, err error, code, phrase string) *xslt.Error {
	t.Helper()
	e, ok := errors.AsType[*xslt.Error](err)
	if !ok {
		t.Fatalf("got %v, want the error %s", err, code)
	}
	if e.Code != code || !strings.Contains(e.Message, phrase) {
		t.Errorf("got %v, want %s with %q", e, code, phrase)
	}
	return e
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func compileFile(t *testing.T, dir, declarations string, options xslt.Options) *xslt.Stylesheet {
	t.Helper()
	s, err := xslt.CompileFile(writeFile(t, dir, "main.xsl", sheet("2.0", declarations)), options)
	if err != nil {
		t.Fatal(err)
	}
	return s
}
