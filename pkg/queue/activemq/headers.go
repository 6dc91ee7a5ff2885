package activemq

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

const (
	// headerArrived holds, in microseconds, when a record without a version was sent.
	headerArrived = "rmap.harvest.arrived"
	// renamedPrefix goes before the percent-encoded name of a record's header
	// that the broker would act on or corrupt.
	renamedPrefix = "rmap.harvest.header."
	// encodedPrefix, before another header's name, says that its value is percent-encoded.
	encodedPrefix = "rmap.harvest.encoded."
)

// isTransport reports whether a header on the wire is no part of the record.
func isTransport(name string) bool {
	switch name {
	case "destination", "message-id", "subscription", "ack", "receipt", "transaction", "browser",
		"content-length", "content-type", "amq-msg-type", "transformation", "transformation-error",
		"expires", "priority", "persistent", "timestamp", "redelivered", "original-destination",
		"scheduledJobId", "originalExpiration", "dlqDeliveryFailureCause", "BrokerPath", headerArrived:
		return true
	}
	for _, prefix := range [...]string{"JMS", "AMQ_", "__AMQ", "ActiveMQ.", encodedPrefix} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// wireName returns the name under which a record's header travels.
func wireName(name string) string {
	// From another client, type and reply-to are data; but the broker reads them too.
	steers := isTransport(name) || name == "type" || name == "reply-to"
	if steers || name == "" || strings.HasPrefix(name, renamedPrefix) || !survives(name) {
		return renamedPrefix + percentEncode(name)
	}
	return name
}

// recordName undoes wireName.
func recordName(name string) string {
	if encoded, renamed := strings.CutPrefix(name, renamedPrefix); renamed {
		return percentDecode(encoded)
	}
	return name
}

// survives reports whether the broker hands text on unchanged. It stores
// headers in Java's modified UTF-8 and reads them back as the standard kind.
func survives(text string) bool { return !strings.ContainsFunc(text, isCorrupted) }

// isCorrupted takes in U+FFFD, which stands for any byte that is not UTF-8.
func isCorrupted(r rune) bool { return r == 0 || r >= utf8.RuneError }

// percentEncode encodes only what it must, so that an id stays a URI.
func percentEncode(text string) string {
	var encoded strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == '%' || isCorrupted(r) {
			for i := range size {
				fmt.Fprintf(&encoded, "%%%02X", text[i])
			}
		} else {
			encoded.WriteString(text[:size])
		}
		text = text[size:]
	}
	return encoded.String()
}

// percentDecode leaves alone what another client has not encoded properly.
func percentDecode(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}
