package xmltree_test

import (
	"fmt"

	"harvest/pkg/xmltree"
)

func ExampleParse() {
	doc, err := xmltree.Parse([]byte(`<record><field tag="245">Caf&#233;s</field><field tag="260">Wien</field></record>`), xmltree.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	tag := xmltree.NewName("", "tag")
	for field := range doc.Element().Children() {
		value, _ := field.AttributeValue(tag)
		fmt.Println(value, field.StringValue())
	}
	// Output:
	// 245 Cafés
	// 260 Wien
}

func ExampleParseError() {
	_, err := xmltree.ParseString("<title>\n  War & Peace\n</title>", xmltree.Options{URI: "book.xml"})
	fmt.Println(err)
	// Output:
	// book.xml, line 2, column 7: "&" must be written "&amp;" unless it starts a reference that ends in ";"
}

func ExampleBuilder() {
	var b xmltree.Builder
	b.BeginElement("")
	b.StartElement(xmltree.NewQName("dc", "http://purl.org/dc/elements/1.1/", "title"))
	b.Text("War & Peace")
	b.EndElement()
	title := b.Finish()
	fmt.Println(title.QName(), title.Namespaces(), title.StringValue())
	// Output:
	// dc:title [{dc http://purl.org/dc/elements/1.1/}] War & Peace
}
