package exslt_test

import (
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"harvest/internal/testenv"
	"harvest/pkg/xslt"
)

const input = `<r><n>3</n><n>1</n><n>10</n><n>1</n><n>2</n><d>P1D</d><d>PT36H</d></r>`

// stylesheet prints the value of each expression on a line, and of a node-set every node.
func stylesheet(expressions ...string) string {
	var b strings.Builder
	b.WriteString(`<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
		xmlns:exsl="http://exslt.org/common" xmlns:str="http://exslt.org/strings" xmlns:set="http://exslt.org/sets"
		xmlns:math="http://exslt.org/math" xmlns:date="http://exslt.org/dates-and-times">
	<xsl:output method="text" encoding="UTF-8"/>
	<xsl:template name="show">
		<xsl:param name="v"/>
		<xsl:value-of select="exsl:object-type($v)"/>
		<xsl:for-each select="exsl:node-set($v)">[<xsl:value-of select="."/>]</xsl:for-each>
		<xsl:text>&#10;</xsl:text>
	</xsl:template>
	<xsl:template match="/">`)
	for _, e := range expressions {
		fmt.Fprintf(&b, `<xsl:call-template name="show"><xsl:with-param name="v" select="%s"/></xsl:call-template>`, html.EscapeString(e))
	}
	return b.String() + `</xsl:template></xsl:stylesheet>`
}

func transform(t *testing.T, source string) (string, error) {
	sheet, err := xslt.Compile([]byte(source), "", xslt.Options{})
	if err != nil {
		return "", err
	}
	result, err := sheet.Transform(t.Context(), []byte(input), xslt.Run{})
	return string(result.Principal.Body), err
}

func TestSameAsLibxslt(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.txt")
	if err != nil {
		t.Fatal(err)
	}
	expressions := strings.Split(strings.TrimSpace(string(data)), "\n")
	source, file := stylesheet(expressions...), filepath.Join(t.TempDir(), "cases.xsl")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	xsltproc := exec.CommandContext(t.Context(), testenv.Program(t, "xsltproc"), "--nonet", file, "-")
	xsltproc.Stdin, xsltproc.Stderr = strings.NewReader(input), t.Output()
	theirs, err := xsltproc.Output()
	if err != nil {
		t.Fatal(err)
	}
	ours, err := transform(t, source)
	if err != nil {
		t.Fatal(err)
	}
	got, want := strings.Split(ours, "\n"), strings.Split(string(theirs), "\n")
	for i, e := range expressions {
		if got[i] != want[i] {
			t.Errorf("%s: got %s, want %s", e, got[i], want[i])
		}
	}
}

func TestHugeStringsMeetALimit(t *testing.T) {
	_, err := transform(t, stylesheet(`str:padding(count(//n) * 1000000000000)`))
	if e, ok := errors.AsType[*xslt.Error](err); !ok || !e.Limit {
		t.Errorf("got %v", err)
	}
}

func TestMissingFunctionsAreNamed(t *testing.T) {
	for _, name := range []string{"date:parse-date", "math:abs"} {
		if _, err := transform(t, stylesheet(name+"(1, 2)")); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
