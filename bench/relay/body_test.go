package relay

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

const bodySize = 4096

var (
	noise  = rand.NewChaCha8([32]byte{})
	random = rand.New(noise)
)

func randomBody() []byte {
	body := make([]byte, bodySize)
	_, _ = noise.Read(body) // It cannot fail.
	return body
}

// xmlBody is markup around words from a vocabulary of 20,000.
func xmlBody() []byte {
	body := make([]byte, 0, 2*bodySize)
	for len(body) < bodySize {
		body = fmt.Appendf(body, "<field name=\"f%d\">", random.IntN(30))
		for range 1 + random.IntN(12) {
			body = append(strconv.AppendInt(body, random.Int64N(20_000)*104_729, 36), ' ')
		}
		body = append(body, "</field>\n"...)
	}
	return body[:bodySize]
}
