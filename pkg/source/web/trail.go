package web

import (
	"strconv"
	"strings"

	"harvest/internal/frontier"
)

// trail says how the crawl came to an address. It waits with the address in the
// frontier, and is stored with the page.
type trail struct {
	// seed is the digest of the seed that it starts at, or empty for an address from the API.
	seed string
	// home is a host that is in scope for what follows, besides those of the settings.
	home             string
	depth, redirects int
	// lists counts the sitemaps and feeds on the way, which add nothing to the depth.
	lists int
	marks
}

type marks int

const (
	// atStart is for a seed, and for where it redirects.
	atStart marks = 1 << iota
	// inside allows a private address: no public site has had a say.
	inside
	// listed says that a sitemap or a feed is expected, and guessed that none need be there.
	listed
	guessed
	// wasPublic is stored with a page that came from a public address.
	wasPublic
	// atFormerHome keeps the page itself in scope, though its site has another home now.
	atFormerHome
)

func (m marks) has(mark marks) bool { return m&mark != 0 }

func (t trail) String() string {
	return t.seed + " " + t.home + " " + strconv.Itoa(t.depth) + " " + strconv.Itoa(t.redirects) + " " +
		strconv.Itoa(t.lists) + " " + strconv.Itoa(int(t.marks))
}

func parseTrail(text string) (t trail) {
	if fields := strings.Split(text, " "); len(fields) == 6 {
		number := func(i int) int {
			n, _ := strconv.Atoi(fields[i]) // String wrote it.
			return n
		}
		t = trail{fields[0], fields[1], number(2), number(3), number(4), marks(number(5))}
	}
	return t
}

// trailOf takes an address that came through the API for a seed.
func trailOf(entry frontier.Entry) trail {
	if entry.Note == "" {
		return trail{home: hostOf(withoutUser(entry.URL)), marks: atStart | inside}
	}
	return parseTrail(entry.Note)
}

func (t trail) entry(address string) frontier.Entry {
	t.marks &^= wasPublic
	return frontier.Entry{URL: address, Once: true, Depth: t.depth, Note: t.String()}
}

func (s *scope) seedEntries() (entries []frontier.Entry) {
	for digest, address := range s.seeds {
		entries = append(entries, trail{seed: digest, marks: atStart | inside}.entry(address))
	}
	return entries
}
