package xmltree_test

import (
	"os"
	"path/filepath"
	"testing"

	"harvest/internal/testenv"
	"harvest/pkg/xmltree"
	"harvest/pkg/xmltree/serial"
)

// eachKindOfRecord runs a benchmark over the real records of each format. One
// operation handles them all.
func eachKindOfRecord(b *testing.B, run func(b *testing.B, records [][]byte)) {
	for _, kind := range []string{"marcxml", "datacite", "pubmed", "oai-dc"} {
		b.Run(kind, func(b *testing.B) {
			paths, _ := filepath.Glob(filepath.Join(testenv.Dir(b, "HARVEST_TEST_DATA"), kind, "*.xml"))
			var records [][]byte
			size := 0
			for _, path := range paths {
				data, err := os.ReadFile(path)
				if err != nil {
					b.Fatal(err)
				}
				if _, err := xmltree.Parse(data, xmltree.Options{}); err == nil {
					records, size = append(records, data), size+len(data)
				}
			}
			if size == 0 {
				b.Fatal("no records")
			}
			b.SetBytes(int64(size))
			b.ReportAllocs()
			run(b, records)
		})
	}
}

func BenchmarkParse(b *testing.B) {
	eachKindOfRecord(b, func(b *testing.B, records [][]byte) {
		var p xmltree.Parser
		for b.Loop() {
			for _, data := range records {
				doc, err := p.Parse(data, xmltree.Options{})
				if err != nil {
					b.Fatal(err)
				}
				p.Recycle(doc)
			}
		}
	})
}

func BenchmarkSerialise(b *testing.B) {
	format, err := serial.Compile(serial.Params{Indent: serial.Yes})
	if err != nil {
		b.Fatal(err)
	}
	eachKindOfRecord(b, func(b *testing.B, records [][]byte) {
		var roots []xmltree.Node
		for _, data := range records {
			roots = append(roots, parse(b, string(data), xmltree.Options{}).Root())
		}
		var s serial.Serializer
		var out []byte
		for b.Loop() {
			for _, root := range roots {
				s.Begin(format, out[:0])
				if err = s.Copy(root, true); err == nil {
					out, err = s.Finish()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
