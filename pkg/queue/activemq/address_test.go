package activemq

import (
	"slices"
	"strings"
	"testing"
)

func TestParseAddress(t *testing.T) {
	for address, want := range map[string][]endpoint{
		"stomp://host":                      {{hostPort: "host:61613"}},
		"stomp+ssl://u:p@host:1/":           {{"host:1", true, "u", "p"}},
		"stomp://u%40x:p%25@[::1]:2":        {{"[::1]:2", false, "u@x", "p%"}},
		"stomp://u:a,b@c/d#e?f:g@host":      {{"host:61613", false, "u", "a,b@c/d#e?f:g"}},
		"stomp://u:p@a:1, b:2":              {{"a:1", false, "u", "p"}, {"b:2", false, "u", "p"}},
		"stomp://u:p@a,stomp+ssl://v:q@b,c": {{"a:61613", false, "u", "p"}, {"b:61613", true, "v", "q"}, {"c:61613", true, "v", "q"}},
	} {
		if got, err := parseAddress(address); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", address, got, err, want)
		}
	}
}

func TestBadAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{
		"", "u:secret@host", "tcp://u:secret@host", "stomp://u:secret", "stomp://u:secret@", "stomp://u:secret%@host",
		"stomp://u:secret@host:0", "stomp://u:secret@host:99999", "stomp://u:secret@host,", "stomp://u:secret@host/path",
		"stomp://u:secret@host?x=1", "stomp://a,http://u:secret@b",
	} {
		if _, err := Open(address, Options{}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", address, err)
		}
	}
}
