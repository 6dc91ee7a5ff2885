package sqlite

import (
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"harvest/pkg/queue"
	"harvest/pkg/record"
)

// A stored pack is one Snappy block. It holds, for each message:
//
//	uvarint  microseconds from the pack's id to the message's arrival
//	field    the wire headers: a field for each name and one for its value
//	field    the body
//
// A field is a uvarint length and that many bytes.

// A pack is read whole however few of its messages are wanted, so it ends with
// the message that reaches one of these.
const (
	packBytes    = 256 << 10
	packMessages = 250
)

var errDamagedPack = errors.New("its encoding is damaged")

// pack is messages for one queue, ready to be stored.
type pack struct {
	queue string
	// position is that of the first message among all that are sent with it.
	position int
	sizes    bodySizes
	block    []byte
}

// encodePacks groups messages by queue, keeping their order within each.
func encodePacks(messages []queue.Message) ([]pack, error) {
	var names []string
	positions := make(map[string][]int)
	for i, m := range messages {
		if positions[m.Queue] == nil {
			if err := queue.CheckName(m.Queue); err != nil {
				return nil, err
			}
			names = append(names, m.Queue)
		}
		positions[m.Queue] = append(positions[m.Queue], i)
	}
	encoder := encoders.Get().(*packEncoder)
	defer encoder.recycle()
	var packs []pack
	for _, name := range names {
		for left := positions[name]; len(left) > 0; {
			p := encoder.encode(messages, left)
			packs = append(packs, p)
			left = left[p.sizes.count():]
		}
	}
	return packs, nil
}

// packEncoder is scratch space.
type packEncoder struct{ headers, plain, block []byte }

var encoders = sync.Pool{New: func() any { return new(packEncoder) }}

func (e *packEncoder) recycle() {
	if cap(e.plain) <= 4*packBytes {
		encoders.Put(e)
	}
}

// encode packs as many as fit of the messages at positions.
func (e *packEncoder) encode(messages []queue.Message, positions []int) pack {
	p := pack{queue: messages[positions[0]].Queue, position: positions[0]}
	e.plain = e.plain[:0]
	for _, position := range positions[:min(len(positions), packMessages)] {
		r := messages[position].Record
		e.headers = e.headers[:0]
		for name, value := range r.Wire() {
			e.headers = appendField(appendField(e.headers, name), value)
		}
		e.plain = binary.AppendUvarint(e.plain, uint64(position-p.position))
		e.plain = appendField(appendField(e.plain, e.headers), r.Body)
		p.sizes = p.sizes.with(len(r.Body))
		if len(e.plain) >= packBytes {
			break
		}
	}
	e.block = s2.EncodeSnappy(e.block[:cap(e.block)], e.plain)
	p.block = append([]byte(nil), e.block...)
	return p
}

// decodeSpan appends the messages of s, given the block of its pack.
// Their bodies share one new array.
func decodeSpan(messages []queue.Message, s span, block []byte) ([]queue.Message, error) {
	plain, err := s2.Decode(nil, block)
	if err != nil {
		return nil, errDamagedPack
	}
	for i := range s.start + s.sizes.count() {
		delay, width := binary.Uvarint(plain)
		if width <= 0 {
			return nil, errDamagedPack
		}
		headers, rest, hasHeaders := cutField(plain[width:])
		body, rest, hasBody := cutField(rest)
		if !hasHeaders || !hasBody {
			return nil, errDamagedPack
		}
		plain = rest
		if i < s.start {
			continue
		}
		r, err := decodeRecord(headers, body)
		if err != nil {
			return nil, err
		}
		arrived := time.UnixMicro(s.pack + int64(delay)).UTC()
		messages = append(messages, queue.Message{Queue: s.queue, Record: r, Arrived: arrived})
	}
	return messages, nil
}

func decodeRecord(headers, body []byte) (*record.Record, error) {
	r := new(record.Record)
	if len(body) > 0 {
		r.Body = body[:len(body):len(body)]
	}
	for text := string(headers); text != ""; {
		name, rest, hasName := cutField(text)
		value, rest, hasValue := cutField(rest)
		if !hasName || !hasValue {
			return nil, errDamagedPack
		}
		r.SetWire(name, value)
		text = rest
	}
	return r, nil
}

func appendField[T string | []byte](data []byte, field T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func cutField[T string | []byte](data T) (field, rest T, ok bool) {
	size, width := binary.Uvarint([]byte(data[:min(len(data), binary.MaxVarintLen64)]))
	if width <= 0 || size > uint64(len(data)-width) {
		return field, rest, false
	}
	return data[width:][:size], data[width:][size:], true
}
