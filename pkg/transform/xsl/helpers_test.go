package xsl

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harvest/pkg/record"
	"harvest/pkg/stage"
)

// sheet wraps declarations in a stylesheet, whose second line they start on.
func sheet(declarations string) string {
	return `<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"` +
		` xmlns:exsl="http://exslt.org/common" extension-element-prefixes="exsl">` +
		"\n" + declarations + "</xsl:stylesheet>"
}

// textSheet writes text, by one template for the root.
func textSheet(body string) string {
	return sheet(`<xsl:output method="text"/><xsl:template match="/">` + body + `</xsl:template>`)
}

func writeFile(t testing.TB, dir, name, content string) string {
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

// fixture is an open stage with its log.
type fixture struct {
	stage.Transform
	t   *testing.T
	log *bytes.Buffer
}

func tryOpen(t *testing.T, settings Settings) (*fixture, error) {
	t.Helper()
	log := new(bytes.Buffer)
	opened, err := Kind().Open(t.Context(), &settings, stage.Env{Log: slog.New(slog.NewTextHandler(log, nil)), Threads: 8})
	if err != nil {
		return nil, err
	}
	return &fixture{Transform: opened.(stage.Transform), t: t, log: log}, nil
}

func mustOpen(t *testing.T, settings Settings) *fixture {
	t.Helper()
	f, err := tryOpen(t, settings)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func openText(t *testing.T, stylesheet string) *fixture {
	t.Helper()
	return mustOpen(t, Settings{File: writeFile(t, t.TempDir(), "main.xsl", stylesheet)})
}

func (f *fixture) try(body string) ([]*record.Record, error) {
	return f.Transform.Transform(f.t.Context(), &record.Record{ID: "urn:in", Body: []byte(body)})
}

func (f *fixture) results(body string) []*record.Record {
	f.t.Helper()
	results, err := f.try(body)
	if err != nil {
		f.t.Fatal(err)
	}
	return results
}

func (f *fixture) wantText(body, want string) {
	f.t.Helper()
	results := f.results(body)
	if len(results) != 1 {
		f.t.Fatalf("got %d results, want one", len(results))
	}
	if got := string(results[0].Body); got != want {
		f.t.Errorf("got %q, want %q", got, want)
	}
}

func (f *fixture) wantReject(body string, phrases ...string) {
	f.t.Helper()
	_, err := f.try(body)
	wantError(f.t, err, phrases...)
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", phrases)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("error %q lacks %q", err, phrase)
		}
	}
}
