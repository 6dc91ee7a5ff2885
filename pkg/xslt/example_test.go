package xslt_test

import (
	"context"
	"fmt"
	"log"

	"harvest/pkg/xslt"
)

func Example() {
	stylesheet, err := xslt.Compile([]byte(`
<xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:param name="separator" select="', '"/>
  <xsl:template match="article">
    <xsl:value-of select="author/upper-case(.)" separator="{$separator}"/>
  </xsl:template>
</xsl:stylesheet>`), "", xslt.Options{})
	if err != nil {
		log.Fatal(err)
	}
	record := []byte(`<article><author>Noether</author><author>Hopper</author></article>`)
	result, err := stylesheet.Transform(context.Background(), record, xslt.Run{Params: map[string]string{"separator": " & "}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", result.Principal.Body)
	// Output: NOETHER & HOPPER
}

// Result documents come back as bytes. No file is written.
func ExampleResult() {
	stylesheet, err := xslt.Compile([]byte(`
<xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="article">
    <xsl:result-document href="doi:{@doi}" omit-xml-declaration="yes">
      <title><xsl:value-of select="."/></title>
    </xsl:result-document>
  </xsl:template>
</xsl:stylesheet>`), "", xslt.Options{})
	if err != nil {
		log.Fatal(err)
	}
	issue := []byte(`<issue><article doi="10.1/a">Rings</article><article doi="10.1/b">Compilers</article></issue>`)
	result, err := stylesheet.Transform(context.Background(), issue, xslt.Run{})
	if err != nil {
		log.Fatal(err)
	}
	for _, document := range result.Documents {
		fmt.Printf("%s %s\n", document.Href, document.Body)
	}
	// Output:
	// doi:10.1/a <title>Rings</title>
	// doi:10.1/b <title>Compilers</title>
}

func ExampleMessage() {
	stylesheet, err := xslt.Compile([]byte(`
<xsl:stylesheet version="2.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:template match="article[not(title)]">
    <xsl:message select="'checking', string(@id)"/>
    <xsl:message terminate="yes">an article needs a title</xsl:message>
  </xsl:template>
</xsl:stylesheet>`), "", xslt.Options{})
	if err != nil {
		log.Fatal(err)
	}
	_, err = stylesheet.Transform(context.Background(), []byte(`<article id="7"/>`), xslt.Run{
		Message: func(m xslt.Message) {
			if !m.Terminate {
				fmt.Printf("line %d: %s\n", m.Line, m.Text)
			}
		},
	})
	fmt.Println(err)
	// Output:
	// line 4: checking 7
	// line 5: XTMM9000: an article needs a title
}
