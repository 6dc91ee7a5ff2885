package queue_test

import (
	"testing"

	"harvest/pkg/queue"
)

func TestDerivedNames(t *testing.T) {
	const (
		input  = "rmap.harvest.oai_dc.the_source.try01"
		output = "rmap.harvest.disco.transformed.oai_dc.xsl.the_source.try01"
	)
	for _, c := range [][2]string{
		{queue.Name("xml", "zip"), "rmap.harvest.xml.zip"},
		{queue.Transformed(input, "disco", "xsl"), output},
		{queue.Transformed("rmap.harvest.xml", "", "jq"), "rmap.harvest.xml.transformed.xml.jq"},
		{queue.Errors(output), "rmap.harvest.error.disco.transformed.oai_dc.xsl.the_source.try01"},
		{queue.Errors("rmap.harvest.disco.a"), "rmap.harvest.error.disco.a"},
		{queue.Errors("foreign"), "rmap.harvest.error.foreign"},
		{queue.InFlow("xml", "journals", "discos"), "rmap.harvest.flow.xml.journals.discos"},
		{queue.Errors(queue.InFlow("xml", "journals", "discos")), "rmap.harvest.error.xml.journals.discos"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestIsErrors(t *testing.T) {
	for name, want := range map[string]bool{
		"rmap.harvest.error.xml.a": true, "rmap.harvest.errors.a": false, "rmap.harvest.xml.error.a": false, "": false,
	} {
		if queue.IsErrors(name) != want {
			t.Errorf("%q: want %t", name, want)
		}
	}
}

func TestFormat(t *testing.T) {
	for contentType, want := range map[string]string{
		"application/xml":                            "xml",
		"Text/XML ; charset=utf-8":                   "xml",
		"application/mods+xml":                       "xml",
		"application/ld+json":                        "json",
		"application/vnd.rmap-project.disco+rdf+xml": "disco",
		"text/plain":                                 "text",
		"text/turtle":                                "turtle",
		"application/vnd.ms-excel":                   "vnd_ms-excel",
		"*/*":                                        "data",
		"":                                           "data",
	} {
		if got := queue.Format(contentType); got != want {
			t.Errorf("%q: got %s, want %s", contentType, got, want)
		}
	}
}

func TestNamesDerivedFromAForeignQueueAreWritable(t *testing.T) {
	const foreign = "rmap.harvest.xml.host:8080/oai..a b"
	for _, derived := range []string{queue.Transformed(foreign, "disco", "xsl"), queue.Errors(foreign)} {
		if err := queue.CheckName(derived); err != nil {
			t.Error(err)
		}
	}
}
