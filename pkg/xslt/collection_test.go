package xslt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"harvest/pkg/xslt"
)

func TestFolderAsCollection(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"home/codes/b.xml": "B", "home/codes/a.xml": "A", "home/codes/c.rdf": "C", "home/codes/deeper/d.xml": "D", "outside.xml": "X",
	} {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte("<code>"+text+"</code>"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("../outside.xml", filepath.Join(root, "home/link.xml")); err != nil {
		t.Fatal(err)
	}
	for uri, want := range map[string]string{
		"codes/":             "<out>A B</out>",
		"codes?select=*.rdf": "<out>C</out>",
		"codes?recurse=yes":  "not supported",
		"missing/":           "FODC0002",
		"../":                "not allowed",
		"./":                 "not allowed", // it holds the link
	} {
		source := `<out xsl:version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"><xsl:value-of select="collection('` + uri + `')"/></out>`
		sheet, err := xslt.Compile([]byte(source), filepath.Join(root, "home/main.xsl"), xslt.Options{})
		if err != nil {
			t.Fatal(err)
		}
		result, err := sheet.Transform(t.Context(), []byte("<in/>"), xslt.Run{})
		got := string(result.Principal.Body)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", uri, got, want)
		}
	}
}
