package xpath_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"harvest/pkg/xmltree"
	"harvest/pkg/xpath"
)

func Example() {
	doc, err := xmltree.ParseString(`<record xmlns="http://www.loc.gov/MARC21/slim">
		<controlfield tag="001">12883376</controlfield>
		<datafield tag="650"><subfield code="a">Whales</subfield></datafield>
		<datafield tag="650"><subfield code="a">Ships</subfield></datafield>
	</record>`, xmltree.Options{})
	if err != nil {
		log.Fatal(err)
	}
	options := xpath.Options{Namespaces: map[string]string{"": "http://www.loc.gov/MARC21/slim"}}
	input := xpath.Input{Item: xpath.Node(doc.Element())}

	id, err := xpath.MustCompile("controlfield[@tag = '001']", options).Text(context.Background(), input)
	if err != nil {
		log.Fatal(err)
	}
	subjects, err := xpath.MustCompile("datafield[@tag = '650'] ! lower-case(.)", options).Evaluate(context.Background(), input)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(id, subjects)
	// Output: 12883376 [whales ships]
}

func ExampleExpr_Test() {
	embargoed := xpath.MustCompile("$available > xs:date('2030-01-01')", xpath.Options{Variables: []string{"available"}})
	for _, date := range []string{"2031-05-17", "soon"} {
		input := xpath.Input{Variables: map[string]xpath.Sequence{"available": {xpath.Untyped(date)}}}
		truth, err := embargoed.Test(context.Background(), input)
		if e, ok := errors.AsType[*xpath.Error](err); ok {
			fmt.Println(date, e.Code.Local)
			continue
		}
		fmt.Println(date, truth)
	}
	// Output:
	// 2031-05-17 true
	// soon FORG0001
}
