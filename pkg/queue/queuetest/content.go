package queuetest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// awkwardTexts are what some encoding or other escapes, trims or corrupts.
var awkwardTexts = []string{
	"a:b::", "line\nbreak\n", "return\r", "\r\n", `back\slash\n\c\`, "  padded  ", "\ttab", "café 日本語",
	"😀 and 𝔸", "100% %41 %F0%9F%98%80", "%F0%9F%98%80😀", `"quoted" <&>`, "a,b;c=d+e", "\u2028\uFFFD\uFEFF\x01\x7f",
}

// steeringHeaders would each mean something to a STOMP or JMS broker.
var steeringHeaders = map[string]string{
	"destination": "/queue/elsewhere", "expires": "1", "priority": "high", "persistent": "false",
	"content-length": "1", "content-type": "text/x-other", "transaction": "none", "receipt": "r",
	"ack": "auto", "id": "7", "message-id": "m", "subscription": "s", "timestamp": "noon", "type": "Advisory",
	"reply-to": "/temp-queue/x", "correlation-id": "c", "redelivered": "true", "browser": "end",
	"transformation": "jms-map-json", "amq-msg-type": "other", "original-destination": "/queue/x",
	"JMSXGroupID": "g", "JMSXGroupSeq": "x", "JMSXUserID": "u", "JMSXDeliveryCount": "x", "JMSExpiration": "1",
	"JMSPriority": "x", "JMSDeliveryMode": "1", "JMSType": "t", "AMQ_SCHEDULED_DELAY": "9999999",
	"scheduledJobId": "j", "originalExpiration": "1",
	"rmap.harvest.arrived": "soon", "rmap.harvest.header.a": "b", "rmap.harvest.encoded.a": "true", "a": "%41",
}

func sampleRecords() []*record.Record {
	everyByte := make([]byte, 512)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	records := []*record.Record{
		{},
		{
			ID: "urn:every-field", Date: time.Date(2026, 1, 2, 3, 4, 5, 6e6, time.UTC), Deleted: true,
			ContentType: "application/xml; charset=utf-8", Body: []byte("<a/>"),
			Headers: map[string]string{record.HeaderRecordSrc: "file:a.zip#a.xml", "empty": "", "Case": "A", "case": "a"},
			Lineage: record.Lineage{
				Source: "a source", Origin: "urn:origin", Part: "2/3.1/2", Filtered: true,
				Version: record.Version{AsOf: -5, Stamp: 1767323045000001},
			},
		},
		{ID: "before 1970", Date: time.Date(1850, 6, 1, 0, 0, 0, 0, time.UTC)},
		{ID: "every byte", Body: everyByte},
		{ID: "one NUL", Body: []byte{0}},
		{ID: "bytes that look like Java's text", Body: []byte("\xc0\x80\xed\xa0\xbd\xed\xb8\x80")},
		{ID: "steering", Headers: steeringHeaders, Body: []byte("more than one byte")},
		{ID: "a field that does not parse", Headers: map[string]string{record.HeaderDate: "yesterday"}},
	}
	for _, text := range awkwardTexts {
		records = append(records, &record.Record{
			ID: text, ContentType: text, Body: []byte(text),
			Headers: map[string]string{"value": text, text: "name", text + text: text},
			Lineage: record.Lineage{Source: text, Origin: text},
		})
	}
	for _, unit := range []string{"x", ":", "😀", "%"} {
		full := recordAtTheLimits(unit)
		records = append(records, full, full.Rejected(errors.New(fill(unit, 5000)), "stage", "some.queue"))
	}
	return records
}

func recordAtTheLimits(unit string) *record.Record {
	r := &record.Record{
		ID: fill(unit, record.MaxID), ContentType: fill(unit, record.MaxHeaderValue), Headers: map[string]string{},
		Lineage: record.Lineage{Source: fill(unit, record.MaxSource), Origin: fill(unit, record.MaxID)},
	}
	for i := range record.MaxHeaderCount {
		r.Headers[fmt.Sprintf("%03d", i)+fill(unit, record.MaxHeaderName-3)] = fill(unit, record.MaxHeaderValue)
	}
	return r
}

func fill(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

// difference describes the first way in which got is not want, if there is one.
func difference(got, want *record.Record) string {
	for name, value := range want.Headers {
		if found, ok := got.Headers[name]; !ok || found != value {
			return fmt.Sprintf("header %.40q is %.40q (present: %t), want %.40q", name, found, ok, value)
		}
	}
	for name := range got.Headers {
		if _, ok := want.Headers[name]; !ok {
			return fmt.Sprintf("it has gained the header %.40q", name)
		}
	}
	switch {
	case got.ID != want.ID, got.ContentType != want.ContentType, got.Deleted != want.Deleted, !got.Date.Equal(want.Date):
		return fmt.Sprintf("its id, type, deletion and date are %.40q, %.40q, %t, %s", got.ID, got.ContentType, got.Deleted, got.Date)
	case got.Lineage != want.Lineage:
		return fmt.Sprintf("its lineage is %.200s", fmt.Sprint(got.Lineage))
	case !bytes.Equal(got.Body, want.Body):
		return fmt.Sprintf("its body is %.40q (%d bytes), want %.40q (%d)", got.Body, len(got.Body), want.Body, len(want.Body))
	}
	return ""
}

func (f *fixture) roundTrip(records ...*record.Record) {
	f.Helper()
	messages := make([]queue.Message, len(records))
	for i, r := range records {
		messages[i] = queue.Message{Queue: f.name("in"), Record: r}
	}
	consumer := f.consume("in")
	wait := f.feed(messages)
	for i, got := range f.take(consumer, len(records)) {
		if problem := difference(got.Record, records[i]); problem != "" {
			f.Errorf("record %d, %.40q: %s", i, records[i].ID, problem)
		}
		if f.transport.Can&Named != 0 && got.Queue != f.name("in") {
			f.Errorf("record %d came from %q", i, got.Queue)
		}
	}
	wait()
}

func testRoundTrip(f *fixture) { f.roundTrip(sampleRecords()...) }

func testLargestBody(f *fixture) {
	f.roundTrip(&record.Record{ID: "largest", Body: []byte(fill("0123456789abcdef", record.MaxBody))}, &record.Record{ID: "next"})
}

func testSendLeavesItsInputAlone(f *fixture) {
	sent := &record.Record{ID: "a", Headers: map[string]string{"expires": "😀"}, Body: []byte("body")}
	want := &record.Record{ID: "a", Headers: maps.Clone(sent.Headers), Body: bytes.Clone(sent.Body)}
	messages := []queue.Message{{Queue: f.name("in"), Record: sent}}
	consumer := f.consume("in")
	wait := f.feed(messages)
	got := f.take(consumer, 1)[0].Record
	wait()
	if problem := difference(sent, want); problem != "" || !messages[0].Arrived.IsZero() {
		f.Errorf("Send changed its input: %s; Arrived is %s", problem, messages[0].Arrived)
	}
	clear(sent.Body)
	clear(sent.Headers)
	if problem := difference(got, want); problem != "" {
		f.Errorf("the receiver shares the sender's record: %s", problem)
	}
}
