package activemq

import (
	"bytes"
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/go-stomp/stomp/v3"
	"github.com/go-stomp/stomp/v3/frame"

	"harvest/internal/testenv"
	"harvest/pkg/queue"
	"harvest/pkg/record"
)

func TestJMSClient(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "javac") // Running a source file takes a JDK.
	server, toJava, fromJava := services.ActiveMQ(t), newName(), newName()
	b, date := open(t, server.URL), time.UnixMilli(1767323045006).UTC()
	sent := &record.Record{ID: "http://example.org/a%20b", Date: date, ContentType: "text/turtle", Body: []byte("abc")}
	must(t, b.Send(t.Context(), []queue.Message{{Queue: toJava, Record: sent}}))

	var complaints bytes.Buffer
	java := exec.CommandContext(t.Context(), testenv.Program(t, "java"), "-Xmx128m", "-cp", testenv.ActiveMQClassPath(t),
		"testdata/Client.java", server.OpenWireURL, toJava, fromJava)
	java.Stderr = &complaints
	output, err := java.Output()
	if want := "http://example.org/a%20b\n1767323045006\ntext/turtle\n3 bytes, delivery mode 2\n"; err != nil || string(output) != want {
		t.Fatalf("Java saw %q, want %q: %v\n%s", output, want, err, &complaints)
	}

	want := &record.Record{
		ID: "urn:café", Date: date, ContentType: "text/plain",
		Headers: map[string]string{"CamelFileName": "a.xml"}, Body: []byte("café 😀 \x00 日"),
	}
	if got := take(t, consume(t, b, fromJava), 1)[0].Record; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func dialPlain(t *testing.T) *stomp.Conn {
	client, err := stomp.Dial("tcp", hostPort(services.ActiveMQ(t)))
	must(t, err)
	t.Cleanup(func() { _ = client.MustDisconnect() })
	return client
}

func TestPlainSTOMPSender(t *testing.T) {
	const count = 1200
	b, client, name := open(t, services.ActiveMQ(t).URL), dialPlain(t), newName()
	for i := range count {
		must(t, client.Send(queuePrefix+name, "text/plain", []byte("😀"), stomp.SendOpt.NoContentLength,
			stomp.SendOpt.Header(record.HeaderID, strconv.Itoa(i)), stomp.SendOpt.Header("type", "article")))
	}
	messages := take(t, consume(t, b, name), count)
	wantNumbered(t, messages)
	want := &record.Record{ID: "0", ContentType: "text/plain", Headers: map[string]string{"type": "article"}, Body: []byte("😀")}
	if got := messages[0].Record; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for i := 1; i < count; i++ {
		if !messages[i].Arrived.After(messages[i-1].Arrived) {
			t.Fatalf("message %d arrived at %s, after one at %s", i, messages[i].Arrived, messages[i-1].Arrived)
		}
	}
}

func TestPlainSTOMPReceiver(t *testing.T) {
	b, name := open(t, services.ActiveMQ(t).URL), newName()
	sent := &record.Record{ID: "urn:😀:100%", Headers: map[string]string{"title": "café: 100%", "expires": "never"}}
	must(t, b.Send(t.Context(), []queue.Message{{Queue: name, Record: sent}}))
	subscription, err := dialPlain(t).Subscribe(queuePrefix+name, stomp.AckAuto)
	must(t, err)
	got, err := subscription.Read()
	must(t, err)
	must(t, subscription.Unsubscribe())
	for header, want := range map[string]string{
		"rmap.harvest.record.id":                      "urn:%F0%9F%98%80:100%25",
		"rmap.harvest.encoded.rmap.harvest.record.id": "true",
		"title":                       "café: 100%",
		"rmap.harvest.header.expires": "never",
		"expires":                     "0",
		"persistent":                  "true",
	} {
		if got.Header.Get(header) != want {
			t.Errorf("%s is %q, want %q", header, got.Header.Get(header), want)
		}
	}
}

func TestQueuesCountsConsumersAndHidesTheBrokersOwn(t *testing.T) {
	b, client, name := open(t, services.ActiveMQ(t).URL), dialPlain(t), newName()
	for _, odd := range []string{"ActiveMQ.Statistics.Destination.x", name + ".odd.>"} {
		must(t, client.Send(queuePrefix+odd, "", nil, stomp.SendOpt.Receipt))
	}
	must(t, b.Send(t.Context(), numbered(name, 1, 1)))
	consume(t, b, name)
	consume(t, b, name)
	for pattern, want := range map[string][]queue.Info{
		name + ".>":             {{Name: name, Depth: 1, Consumers: 2}},
		"ActiveMQ.Statistics.>": nil,
	} {
		if got, err := b.Queues(t.Context(), pattern); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", pattern, got, err, want)
		}
	}
}

func TestQueuesNeverMissesAMessageOnTheMove(t *testing.T) {
	b, root := open(t, services.ActiveMQ(t).URL), newName()
	must(t, b.Send(t.Context(), numbered(root+".0", 1, 1)))
	c, moved := consume(t, b, root+".>"), make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 600 && err == nil; i++ {
			var batch queue.Batch
			if batch, err = c.Receive(t.Context(), queue.Limit{Messages: 1}); err == nil {
				err = batch.Commit(t.Context(), numbered(fmt.Sprint(root, ".", i%20), 1, 1))
			}
		}
		moved <- err
	}()
	for len(moved) == 0 {
		if depth(t, b, root+".>") == 0 {
			t.Fatal("the queues seemed empty")
		}
	}
	must(t, <-moved)
}

func TestArrivalOfOtherClientsMessages(t *testing.T) {
	header := func(millis, sequence int) *frame.Header {
		return frame.NewHeader("timestamp", strconv.Itoa(millis), frame.MessageId, "ID:host-1:1:1:"+strconv.Itoa(sequence))
	}
	var first arrivals
	var last time.Time
	for sequence := 1; sequence < 3*sequenceCycle; sequence++ {
		millis := 1000 + sequence/7
		got := first.of("q", header(millis, sequence))
		if !got.After(last) || got.UnixMilli() != int64(millis) {
			t.Fatalf("message %d of millisecond %d arrived at %d µs, after one at %d", sequence, millis, got.UnixMicro(), last.UnixMicro())
		}
		last = got
		wrapsHere := sequence%sequenceCycle < sequence%7
		if again := new(arrivals).of("q", header(millis, sequence)); !wrapsHere && !again.Equal(got) {
			t.Fatalf("message %d arrived at %d µs, and again at %d", sequence, got.UnixMicro(), again.UnixMicro())
		}
	}
}

func TestFromJavaText(t *testing.T) {
	for text, want := range map[string]string{
		"plain 😀":                            "plain 😀",
		"a\xc0\x80\xed\xa0\xbd\xed\xb8\x80é": "a\x00😀é",
		"lone half \xed\xa0\xbd":             "lone half \xed\xa0\xbd",
		"\xed\xb8\x80\xed\xa0\xbd swapped":   "\xed\xb8\x80\xed\xa0\xbd swapped",
		"Latin-1 caf\xe9 \xc0":               "Latin-1 caf\xe9 \xc0",
	} {
		if got := string(fromJavaText([]byte(text))); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
