package xslt_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harvest/pkg/xslt"
)

func TestARecordCannotChooseAPrivateFile(t *testing.T) {
	dir := t.TempDir()
	private := []string{"flow.yaml", "token", "key.txt", "key.json", "conf/password.txt", "state/registry.db"}
	for _, name := range private {
		writeFile(t, dir, name, "<p>private</p>")
	}
	// None of these strings names one of those files, or opens its folder.
	const strays = `<xsl:variable name="v" select="'/', './', '../', '.', 'conf/..', 'token', 'flow.', 'state', 'conf/codes.txt', '.txt'"/>`
	for _, call := range []string{
		"doc(a)", "document(a)", "doc-available(a)", "unparsed-text(a)", "unparsed-text-lines(a)", "unparsed-text-available(a)",
		"unparsed-text(concat('tables/../', a))", "unparsed-text(concat('tables/', '%2e%2e/', a))",
		"collection(replace(a, '(.*/)?(.+)', './$1?select=$2'))",
	} {
		s := compileFile(t, dir, strays+root(`<xsl:value-of select="`+call+`"/>`), xslt.Options{})
		for _, name := range private {
			_, err := s.Transform(t.Context(), []byte("<a>"+name+"</a>"), xslt.Run{})
			if err == nil || !strings.Contains(err.Error(), name+" may be private") || slices.Contains(s.Dependencies(), filepath.Join(dir, name)) {
				t.Errorf("%s of %s: got %v, and the dependencies %v", call, name, err, s.Dependencies())
			}
		}
	}

	// A record may itself lie in the folder, and be looked up.
	writeFile(t, dir, "in/a.xml", `<!DOCTYPE a [<!ENTITY e SYSTEM "../flow.yaml">]><a>&e;</a>`)
	s := compileFile(t, dir, root(`<xsl:value-of select="doc(a)"/>`), xslt.Options{})
	_, err := s.Transform(t.Context(), []byte("<a>in/a.xml</a>"), xslt.Run{})
	_ = wantError(t, err, "FODC0002", "flow.yaml may be private")
}

func TestTablesAreReadByComputedNames(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"de.xml", "de.CSV", "tables/de.txt", "more/lang-de.json", "codes.txt", "default.txt", "LIST", "allowed/de.txt", "rules.inc"} {
		writeFile(t, dir, name, "<t>found</t>")
	}
	const declarations = `<xsl:param name="given" select="'codes.txt'"/><xsl:param name="written">default.txt</xsl:param>`
	for _, call := range []string{
		"doc(concat(a, '.xml'))", "unparsed-text(concat(a, '.CSV'))", "unparsed-text(concat('tables/', a, '.txt'))",
		"unparsed-text(concat('more/lang-', a, '.json'))", "unparsed-text($given)", "unparsed-text($written)", "unparsed-text('LIST')",
		"unparsed-text(a/@file)", "collection('tables/?select=*.txt')", "'found'[not(doc-available('absent.png'))]",
		"'found'[not(unparsed-text-available(concat(current()/a, '.png')))]",
	} {
		s := compileFile(t, dir, declarations+root(`<xsl:value-of select="contains(`+call+`, 'found')"/>`),
			xslt.Options{AllowPaths: []string{filepath.Join(dir, "allowed")}})
		wantOutput(t, s, `<a file="allowed/de.txt">de</a>`, xslt.Run{}, "true")
	}

	writeFile(t, dir, "part", `<!DOCTYPE a [<!ENTITY e SYSTEM "rules.inc">]>`+sheet("2.0", root(`&e;<xsl:value-of select="doc(a)//t"/>`)))
	wantOutput(t, compileFile(t, dir, `<xsl:include href="part"/>`, xslt.Options{}), "<a>part</a>", xslt.Run{}, "<t>found</t>found")
}
