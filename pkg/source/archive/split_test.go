package archive_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"harvest/internal/testenv"
	"harvest/pkg/record"
	"harvest/pkg/source/archive"
	"harvest/pkg/stage"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

func splitBy(split, id string) archive.Settings {
	return archive.Settings{Files: []string{"."}, Split: strings.Fields(split), IDPath: id}
}

func splitText(t testing.TB, settings archive.Settings, content string) *result {
	t.Helper()
	settings.Files = []string{"-"}
	out := new(result)
	out.err = openIn(t, settings, stage.Env{Stdin: strings.NewReader(content)}).Read(t.Context(), out)
	return out
}

// lines writes each record as "id body", and each deletion as "-id".
func (r *result) lines() (lines []string) {
	for _, rec := range r.records {
		if rec.Deleted {
			lines = append(lines, "-"+rec.ID)
		} else {
			lines = append(lines, rec.ID+" "+string(rec.Body))
		}
	}
	return lines
}

func (r *result) wantLines(t *testing.T, want ...string) *result {
	t.Helper()
	if got := r.lines(); !slices.Equal(got, want) {
		t.Errorf("records:\n got %.300q\nwant %.300q\nerror %v, rejects %q", got, want, r.err, r.causes)
	}
	return r
}

func (r *result) wantCauses(t *testing.T, parts ...string) {
	t.Helper()
	if r.err != nil || !slices.EqualFunc(r.causes, parts, strings.Contains) {
		t.Errorf("error %v, rejects %q; want rejects with %q", r.err, r.causes, parts)
	}
}

func TestSplitKeepsTheOrderOfManyRecords(t *testing.T) {
	var want []string
	var document strings.Builder
	for i := range 5000 {
		body := fmt.Sprintf("<r>%d</r>", i)
		want = append(want, record.ContentID([]byte(body))+" "+body)
		document.WriteString(body)
	}
	splitText(t, splitBy("r", ""), gzipped(t, "<s>"+document.String())+gzipped(t, "</s>")).wantLines(t, want...).wantClean(t, 0)
}

func TestPathsTakeTheirNamespacesFromTheRecord(t *testing.T) {
	const one, two = `<r xmlns="a"><m><d:id xmlns:d="x"> 1 </d:id></m></r>`, `<r xmlns="b" xmlns:d="y"><m><d:id>2</d:id></m></r>`
	for _, path := range []string{"m/d:id", "/r/m/d:id", "//*:id"} {
		splitText(t, splitBy("r", path), "<s>"+one+two+"\n<r/></s>").wantLines(t, "1 "+one, "2 "+two).
			wantReject(t, "file:-#line=2", "<r/>", "selects nothing")
	}
}

func TestXMLDeletions(t *testing.T) {
	const marked = `<s><r id="1" gone="true"/><r id="2" gone="false"/></s>`
	for _, c := range [][]string{
		{"@id", "@gone = 'true'", marked, "-1", `2 <r id="2" gone="false"/>`},
		{"@id", "@gone", marked, "-1", `2 <r id="2" gone="false"/>`},
		{"@id", "self::d/i", `<s><d><i>1</i><i>2</i></d><d><i>0</i></d></s>`, "-1", "-2", "-0"},
		{"//i", "self::d/i", `<s><d><i>1</i><i>2</i></d></s>`, "-1", "-2"},
		{"concat('p', @id)", "self::d/i/concat('p', .)", `<s><d><i>1</i></d></s>`, "-p1"},
	} {
		settings := splitBy("r d", c[0])
		settings.DeletePath = c[1]
		splitText(t, settings, c[2]).wantLines(t, c[3:]...).wantClean(t, 0)
	}
	settings := splitBy("d", "concat('p', @id)")
	settings.DeletePath = "i"
	splitText(t, settings, "<d><i>1</i><i>2</i></d>").wantLines(t).wantCauses(t, "selects 2 nodes")
}

func TestOneIDTwiceInAFile(t *testing.T) {
	settings := splitBy("csv", "id")
	settings.DatePath, settings.DeletePath = "at", "v=gone"
	got := splitText(t, settings, "id,at,v\n1,,a\n1,,a\n1,,b\n2,2020,a\n2,2021,b\n3,,a\n3,,gone\n3,,a\n")
	got.wantLines(t, `1 {"id":"1","at":"","v":"a"}`, `2 {"id":"2","at":"2020","v":"a"}`, `2 {"id":"2","at":"2021","v":"b"}`,
		`3 {"id":"3","at":"","v":"a"}`, "-3", `3 {"id":"3","at":"","v":"a"}`).wantCauses(t, "line 4: an earlier record")
}

func TestDates(t *testing.T) {
	settings := splitBy("r", "")
	settings.DatePath = "."
	for _, text := range []string{"2021-03-11", "20210311", "2021-03-11T01:00:00+01:00", "2021-03-11 00:00", "20210311000000.0",
		"11.03.2021", "<y>2021</y>\n<m>3</m>\n<d>11</d>", "1615420800", "1615420800000"} {
		got := splitText(t, settings, "<r>"+text+"</r>")
		if len(got.records) != 1 || !got.records[0].Date.Equal(time.Date(2021, 3, 11, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("%q: %v %q", text, got.records, got.causes)
		}
	}
	splitText(t, settings, "<r>03/11/2021</r>").wantCauses(t, "ambiguous")
}

func TestEntitiesOfAnExternalDTD(t *testing.T) {
	inFolder(t, "dblp.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE s SYSTEM "dblp.dtd">`+
		"<s><r k='1'>\xe9&uuml;</r><r k='2'>&own;</r></s>", "dblp.dtd", `<!ENTITY uuml "ue"><!ENTITY own "ours">`,
		".catalog", `<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog"><system systemId="dblp.dtd" uri="dblp.dtd"/></catalog>`)
	settings := splitBy("r", "@k")
	extractWith(t, settings).wantLines(t, `1 <r k="1">éü</r>`).wantCauses(t, "&own;")
	settings.Catalog = ".catalog"
	extractWith(t, settings).wantLines(t, `1 <r k="1">éue</r>`, `2 <r k="2">ours</r>`).wantClean(t, 2)
}

func TestWhatComesWithADumpIsLeftOut(t *testing.T) {
	inFolder(t, "README.txt", "text", "d.xml.md5", "x", "d.ZIP", zipOf(t, "manifest.xml", "<m><f/></m>", "a.pdf", "%PDF", "A B.XML", "<r>1</r>"))
	extractWith(t, splitBy("r", ".")).wantLines(t, "1 <r>1</r>").wantClean(t, 4)
	extractWith(t, splitBy("misspelt", ".")).wantError(t, "d.ZIP", "matches no element")
}

func TestFaultsInASplitFile(t *testing.T) {
	for _, c := range [][4]string{
		{"r", "<s><r><id>1</id></r><r>", "truncated"},
		{"r", "<s><r><id>1</id></r></s>trailing", "not XML"},
		{"json", `[{"id":1},{"id"`, "truncated"},
		{"json", `[{"id":1}`, "truncated"},
		{"json", `[{"id":1},`, "truncated"},
		{"json", `[{"id":1},{id:2},{"id":3}]`, "after record 1: it is not JSON"},
		{"json:a", `{"a":[{"id":1}]`, "truncated"},
		{"json:a", `{"a":[{"id":1}]}{"b":[]}`, "no array at a"},
		{"jsonl", "{\"id\":1}\n{\"id\"", "truncated"},
		{"csv", "id,a\n1,x\n2,\"open\n3,x\n", "line 3: the quotation mark is never closed"},
		{"csv", "id,a\n1,x\n2,\"open\n3,\"x\"\n", "line 3: the quotation mark is not closed"},
		{"csv", "id,a\n1,x\n2", "truncated"},
	} {
		got := splitText(t, splitBy(c[0], "id"), c[1])
		if got.wantError(t, c[2]); len(got.records) != 1 {
			t.Errorf("%q: %q", c[1], got.lines())
		}
	}
	for _, split := range []string{"r", "json", "jsonl", "csv"} {
		splitText(t, splitBy(split, ""), "").wantError(t, "empty")
	}
	splitText(t, splitBy("r", ""), "<html><body/></html>").wantError(t, "the file has body")
	splitText(t, splitBy("csv", "id"), "a,b\n1,2\n").wantError(t, "no column id")
	splitText(t, splitBy("csv", ""), "a,a\n1,2\n").wantError(t, "two columns")
	splitText(t, splitBy("csv", ""), "a,b;c\n1,2;3\n").wantError(t, "separator could be")
	splitText(t, splitBy("r", ""), "<s/>").wantClean(t, 0)
}

func utf16(text string) string {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

func TestJSON(t *testing.T) {
	const one, two = `{"a":{"id":12345678901234567890}}`, `{"a": {"id": "\u00e9]"}}`
	for _, c := range [][3]string{
		{"jsonl", "a.id", "\uFEFF" + one + "\r\n\r\n" + two},
		{"ndjson", ".a.id", utf16(one + "\n" + two + "\n")},
		{"json", "/a/id", " [\n" + one + " ,\n" + two + "\n]\n"},
		{"json", "$.a.id", one + "\n" + two},
		{"json", "a.id", "[" + one + "][][" + two + "]"},
		{"json:m.items", "a.id", `{"x":{"items":[1]},"m":{"n":2,"items":[` + one + "," + two + `],"z":[]},"y":0}`},
	} {
		splitText(t, splitBy(c[0], c[1]), c[2]).wantLines(t, "12345678901234567890 "+one, "é] "+two).wantClean(t, 0)
	}
	settings := splitBy("jsonl", "@id")
	settings.DeletePath = "gone"
	splitText(t, settings, `{"@id":1,"gone":true}
{"@id":2,"gone":null}
{"@id":3,"gone":"2020-01-02"}
{"@id":4,"gone":"perhaps"}
{"@id":
[{"@id":5}]
{"@id":[6]}
{}
{"@id":"`+"\xe9"+`"}`).wantLines(t, "-1", `2 {"@id":2,"gone":null}`, "-3").
		wantCauses(t, "neither yes", "line 5: it is not JSON", "give split json", "or an array", "no @id", "not UTF-8")
}

func TestTablesAsSpreadsheetsSaveThem(t *testing.T) {
	const clean = "id,Title\n1,\"é, \"\"b\"\"\nc\"\n2,\n"
	semicolons := strings.NewReplacer("id,", "id;", "1,", "1;", "2,", "2;").Replace(clean)
	for name, content := range map[string]string{
		"clean":         clean,
		"BOM and CRLF":  "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(clean, "\n", "\r"),
		"semicolons":    semicolons,
		"sep=":          "sep=;\r\n" + semicolons,
		"Unicode text":  utf16(strings.ReplaceAll(semicolons, ";", "\t")),
		"a title":       "Our holdings,\n,\n\n" + clean + ",\n",
		"spare columns": "id,Title,,\n1,\"é, \"\"b\"\"\nc\",,\n2,\n",
		"typed":         strings.NewReplacer("id,", "id, ", "1,", "1, ", "2,", "2, ").Replace(clean),
		"joined":        strings.Replace(clean, "2,", "id,Title\n2,", 1),
	} {
		t.Run(name, func(t *testing.T) {
			splitText(t, splitBy("csv", "ID"), content).
				wantLines(t, `1 {"id":"1","Title":"é, \"b\"\nc"}`, `2 {"id":"2","Title":""}`).wantClean(t, 0)
		})
	}
	settings := splitBy("tsv", "id")
	const rows = "id\tt\n1\t5\" <disk>\n2\t\"Go\" she said\n3\t\xe9\n4\tone\ttoo many\n"
	want := []string{`1 {"id":"1","t":"5\" <disk>"}`, `2 {"id":"2","t":"\"Go\" she said"}`, `3 {"id":"3","t":"é"}`}
	splitText(t, settings, rows).wantLines(t, want[:2]...).wantCauses(t, "line 4: it is not UTF-8", "line 5: it has 3 cells")
	settings.Encoding = "windows-1252"
	splitText(t, settings, rows).wantLines(t, want...)
	settings.Encoding = "shift_jis"
	splitText(t, settings, rows).wantLines(t, want[:2]...).wantCauses(t, "line 4: it has bytes that are not valid shift_jis", "line 5: it has 3 cells")
	settings.Split = []string{"jsonl"}
	splitText(t, settings, "{\"id\":\"\x82\xa0\"}\n{\"id\":\"\xff\"}\n").wantLines(t, `あ {"id":"あ"}`).wantCauses(t, "not valid shift_jis")
}

func TestTablesReadBackWhatWasWritten(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(rt, "separator"), rapid.Bool().Draw(rt, "CRLF")
		rows := [][]string{{"a", "id", "b"}}
		cell := rapid.StringOfN(rapid.SampledFrom([]rune("x,;\t|\"\n é\\")), 0, 6, -1)
		for i := range rapid.IntRange(1, 5).Draw(rt, "rows") {
			rows = append(rows, []string{cell.Draw(rt, "a"), strconv.Itoa(i), cell.Draw(rt, "b")})
		}
		must(t, w.WriteAll(rows))
		got := splitText(t, splitBy("csv", "id"), text.String())
		if !slices.EqualFunc(got.records, rows[1:], func(r *record.Record, row []string) bool {
			var object map[string]string
			return json.Unmarshal(r.Body, &object) == nil && maps.Equal(object, map[string]string{"a": row[0], "id": row[1], "b": row[2]})
		}) {
			rt.Fatalf("%q: %q, %v, %q", &text, got.lines(), got.err, got.causes)
		}
	})
}

func TestARowOfTotalsIsNoRecord(t *testing.T) {
	splitText(t, splitBy("csv", "id"), "id,name,n\ntotal,An oil firm,2\nGrand Total,,\"$1,002\"\n").
		wantLines(t, `total {"id":"total","name":"An oil firm","n":"2"}`).wantCauses(t, "row of totals")
}

func TestAFooterIsNoRecord(t *testing.T) {
	splitText(t, splitBy("csv", "id"), "id,name,n\n1,A\nExported on Monday\n").
		wantLines(t, `1 {"id":"1","name":"A","n":""}`).wantCauses(t, "no separator")
}

func TestAnotherSeparatorOrLineEndIsNamed(t *testing.T) {
	splitText(t, splitBy("tsv", "id"), "id;name\n1;A\n").wantError(t, "split csv finds the separator")
	splitText(t, splitBy("jsonl", "id"), `{"id":"1"}`+"\r"+`{"id":"2"}`+"\r").wantError(t, "carriage return alone")
}

func TestMistakenSettings(t *testing.T) {
	files, csv := []string{"a"}, []string{"csv"}
	for want, settings := range map[string]archive.Settings{
		"give files":          {},
		"not both":            {Files: files, WatchDir: "d"},
		"never complete":      {WatchDir: "d", WholeSource: true},
		"need split":          {Files: files, IDPath: "id"},
		"needs id-path":       {Files: files, Split: csv, DeletePath: "gone"},
		"stand alone":         {Files: files, Split: []string{"r", "csv"}},
		"not the name":        {Files: files, Split: []string{"/s/r"}},
		"date-path: ":         {Files: files, Split: files, DatePath: "a["},
		"such as windows":     {Files: files, Split: csv, Encoding: "ansi"},
		"must start with":     {Files: []string{"ftp://u:secret@localhost/a"}},
		"percent-encode any ": {Files: []string{"http://u:1/secret@localhost/a"}},
	} {
		_, err := archive.Kind().Open(t.Context(), &settings, stage.Env{Log: slog.Default()})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
