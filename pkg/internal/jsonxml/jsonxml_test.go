package jsonxml

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harvest/pkg/internal/errcode"
	"harvest/pkg/xmltree"
)

func TestToJSON(t *testing.T) {
	for content, want := range map[string]string{
		`<number> 01.50 </number> <number>1000000</number><!--c--><null/>`:  `[1.5,1.0E6,null]`,
		`<boolean>1</boolean><map/><array/><string/>`:                       `[true,{},[],""]`,
		`<string>"a/b\&#10;&#x85;é</string>`:                                `["\"a\/b\\\n\u0085é"]`,
		`<string escaped="true">\u00e9\\"\"</string>`:                       `["\u00e9\\\"\""]`,
		`<map><null key="" xml:lang="en"/><null key="\"/></map>`:            `[{"":null,"\\":null}]`,
		`<string escaped="true">\x</string>`:                                "FOJS0007",
		`<map><null key="a"/><null key="\u0061" escaped-key="true"/></map>`: "FOJS0006",
		`<map><null/></map>`:                                                "FOJS0006",
		`<number>INF</number>`:                                              "FOJS0006",
		`<string><null/></string>`:                                          "FOJS0006",
		`<string xmlns=""/>`:                                                "FOJS0006",
		`<null size="1"/>`:                                                  "FOJS0006",
		`loose`:                                                             "FOJS0006",
	} {
		doc, err := xmltree.ParseString(`<array xmlns="http://www.w3.org/2005/xpath-functions">`+content+`</array>`, xmltree.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got, err := ToJSON(doc.Root())
		if err != nil {
			got = errcode.Of(err)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", content, got, want)
		}
	}
}

func TestToXMLRefusesBadJSON(t *testing.T) {
	for _, text := range []string{"", "[1,]", "1 2", `{"a"}`, "01", strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5)} {
		if _, err := ToXML(text, "", func(int) {}); errcode.Of(err) != "FOJS0001" {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
}

func TestToXMLKeepsNumbersAndReplacesControls(t *testing.T) {
	doc, err := ToXML(`[1.50e0, "\u0000\ud800"]`, "", func(int) {})
	if want := "1.50e0\uFFFD\uFFFD"; err != nil || doc.StringValue() != want {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func TestRoundTrip(t *testing.T) {
	text := rapid.Map(rapid.String(), xmlChars)
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]any{"list": []any{nil, true, rapid.Float64Range(-1e30, 1e30).Draw(t, "number")}}
		want[text.Draw(t, "key")] = text.Draw(t, "value")
		source, _ := json.Marshal(want)
		doc, err := ToXML(string(source), "", func(int) {})
		if err != nil {
			t.Fatal(err)
		}
		back, err := ToJSON(doc)
		var got map[string]any
		if err != nil || json.Unmarshal([]byte(back), &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s (%v)", source, back, err)
		}
	})
}
