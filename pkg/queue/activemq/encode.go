package activemq

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"harvest/pkg/queue"
)

const queuePrefix = "/queue/"

// Past any of these the broker drops the connection, which would look like an
// outage for ever. A record that passes Check, or comes from Rejected, is within them.
const (
	maxHeaderLine = 10240
	maxHeaders    = 990
	maxBody       = 100 << 20
)

// encodeAll returns a SEND frame for each message, or refuses them all.
func encodeAll(messages []queue.Message, clock *clock) ([]*frame.Frame, error) {
	frames := make([]*frame.Frame, len(messages))
	for i, message := range messages {
		if i == 0 || message.Queue != messages[i-1].Queue {
			if err := queue.CheckName(message.Queue); err != nil {
				return nil, err
			}
		}
		frames[i] = encode(message, clock)
		if err := checkSize(frames[i]); err != nil {
			return nil, fmt.Errorf("record %.100q: %w", message.Record.ID, err)
		}
	}
	return frames, nil
}

func encode(message queue.Message, clock *clock) *frame.Frame {
	r := message.Record
	// Without these two the broker keeps the message in memory only, and as text.
	f := frame.New(frame.SEND, "persistent", "true", frame.ContentLength, strconv.Itoa(len(r.Body)),
		frame.Destination, queuePrefix+message.Queue)
	f.Body = r.Body
	if r.Version.IsZero() {
		f.Header.Add(headerArrived, strconv.FormatInt(clock.next(), 10))
	}
	for name, value := range r.Wire() {
		name = wireName(name)
		if !survives(value) {
			value = percentEncode(value)
			f.Header.Add(encodedPrefix+name, "true")
		}
		f.Header.Add(name, value)
	}
	return f
}

func checkSize(f *frame.Frame) error {
	if len(f.Body) > maxBody {
		return fmt.Errorf("the body has %d bytes; ActiveMQ's limit is %d MiB", len(f.Body), maxBody>>20)
	}
	if f.Header.Len() > maxHeaders {
		return fmt.Errorf("there are %d headers; ActiveMQ's limit is %d", f.Header.Len(), maxHeaders)
	}
	for i := range f.Header.Len() {
		name, value := f.Header.GetAt(i)
		if size := escapedSize(name) + 1 + escapedSize(value); size > maxHeaderLine {
			return fmt.Errorf("header %.100q takes %d bytes; ActiveMQ's limit is %d", name, size, maxHeaderLine)
		}
	}
	return nil
}

func escapedSize(text string) int {
	size := len(text)
	for _, escaped := range [...]string{`\`, ":", "\n", "\r"} {
		size += strings.Count(text, escaped)
	}
	return size
}
