package serial_test

import (
	"fmt"

	"harvest/pkg/xmltree"
	"harvest/pkg/xmltree/serial"
)

func ExampleAppend() {
	doc, err := xmltree.ParseString("<book><title>Cafés</title></book>", xmltree.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	out, err := serial.Append(nil, doc.Root(), serial.Params{Encoding: "US-ASCII", Indent: serial.Yes})
	fmt.Print(string(out), err)
	// Output:
	// <?xml version="1.0" encoding="US-ASCII"?>
	// <book>
	//    <title>Caf&#xe9;s</title>
	// </book>
	// <nil>
}

func ExampleSerializer() {
	format, err := serial.Compile(serial.Params{OmitXMLDeclaration: serial.Yes})
	if err != nil {
		fmt.Println(err)
		return
	}
	title := xmltree.NewQName("", "urn:books", "title")
	var s serial.Serializer
	var out []byte
	for _, text := range []string{"Emma", "War & Peace"} {
		s.Begin(format, out[:0])
		s.StartElement(title)
		s.Text(text)
		s.EndElement()
		out, err = s.Finish()
		fmt.Println(string(out), err)
	}
	// Output:
	// <title xmlns="urn:books">Emma</title> <nil>
	// <title xmlns="urn:books">War &amp; Peace</title> <nil>
}
