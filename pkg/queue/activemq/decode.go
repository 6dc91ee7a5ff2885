package activemq

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-stomp/stomp/v3/frame"

	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// decoder turns one subscription's frames into messages. The zero value is ready.
type decoder struct{ arrivals arrivals }

func (d *decoder) decode(f *frame.Frame) queue.Message {
	r := &record.Record{Body: f.Body}
	if _, isBytes := f.Header.Contains(frame.ContentLength); !isBytes {
		r.Body = fromJavaText(f.Body)
	}
	for i := range f.Header.Len() {
		name, value := f.Header.GetAt(i)
		if isTransport(name) {
			continue
		}
		if strings.Contains(value, "%") && f.Header.Get(encodedPrefix+name) == "true" {
			value = percentDecode(value)
		}
		r.SetWire(recordName(name), value)
	}
	if r.ContentType == "" {
		r.ContentType = f.Header.Get(frame.ContentType)
	}
	name := queueOf(f)
	return queue.Message{Queue: name, Record: r, Arrived: d.arrivals.of(name, f.Header)}
}

func queueOf(f *frame.Frame) string {
	return strings.TrimPrefix(f.Header.Get(frame.Destination), queuePrefix)
}

// fromJavaText turns modified UTF-8, in which the broker hands on a JMS text
// message, into UTF-8. Bytes that are neither stay as they are.
func fromJavaText(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	decoded := make([]byte, 0, len(text))
	for len(text) > 0 {
		if len(text) >= 2 && text[0] == 0xC0 && text[1] == 0x80 {
			decoded, text = append(decoded, 0), text[2:]
		} else if r := surrogatePair(text); r != utf8.RuneError {
			decoded, text = utf8.AppendRune(decoded, r), text[6:]
		} else {
			decoded, text = append(decoded, text[0]), text[1:]
		}
	}
	return decoded
}

// surrogatePair decodes the two halves, of three bytes each, that text starts with.
func surrogatePair(text []byte) rune {
	if len(text) < 6 {
		return utf8.RuneError
	}
	half := func(b []byte) rune {
		if b[0] != 0xED || utf8.RuneStart(b[1]) || utf8.RuneStart(b[2]) {
			return 0
		}
		return 0xD000 | rune(b[1]&0x3F)<<6 | rune(b[2]&0x3F)
	}
	return utf16.DecodeRune(half(text), half(text[3:]))
}
