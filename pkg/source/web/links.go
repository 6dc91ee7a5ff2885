package web

import (
	"context"
	"net/url"
	"strings"

	"github.com/klauspost/compress/s2"

	"harvest/internal/frontier"
	"harvest/pkg/source/web/internal/markup"
)

// link is a clean address, and how a page leads to it.
type link struct {
	kind    linkKind
	address string
}

// linkKind is stored.
type linkKind byte

const (
	toPage linkKind = 'a'
	toFeed linkKind = 'f'
	// toEntry and toList are from a sitemap, a feed or robots.txt, and add nothing to the depth.
	toEntry linkKind = 'e'
	toList  linkKind = 'l'
	toGuess linkKind = 'g'
	movedTo linkKind = 'm'
	foundAt linkKind = 't'
	// toTrap is not followed. It is kept so that every pass says so, even if its page has not changed.
	toTrap linkKind = 'x'
	// toSequel is a step in a series that ends, from which the default depth counts afresh.
	toSequel linkKind = 's'
)

// The limits on the steps in a row that add nothing to the depth.
const (
	maxDetour = 10
	maxLists  = 10_000
)

func (l link) isRedirect() bool { return l.kind == movedTo || l.kind == foundAt }

// redirect returns where the page led when it last answered, if that is all it said.
func (p *page) redirect() (l link, redirects bool) { return soleRedirect(unpackLinks(p.links)) }

func soleRedirect(links []link) (l link, redirects bool) {
	if len(links) == 1 {
		l = links[0]
	}
	return l, l.isRedirect()
}

// gather adds the references that lead anywhere, each once.
func (s *scope) gather(links []link, kind linkKind, base *url.URL, references []string) []link {
	isKnown := make(map[string]bool, len(references))
	for _, reference := range references {
		if address, err := s.locate(base, reference); err == nil && !isKnown[address] {
			isKnown[address], links = true, append(links, link{kind, address})
		}
	}
	return links
}

func (s *scope) linksOf(p *markup.Page, base *url.URL) []link {
	return s.gather(s.gather(nil, toFeed, base, p.Feeds), toPage, base, p.Links)
}

func packLinks(links []link) []byte {
	if len(links) == 0 {
		return nil
	}
	text := make([]byte, 0, 64*len(links))
	for _, l := range links {
		text = append(append(append(text, byte(l.kind)), l.address...), '\n')
	}
	return s2.Encode(nil, text)
}

func unpackLinks(packed []byte) (links []link) {
	text, _ := s2.Decode(nil, packed) // Nothing decodes to nothing.
	for line := range strings.FieldsSeq(string(text)) {
		links = append(links, link{linkKind(line[0]), line[1:]})
	}
	return links
}

// next is an address to schedule.
type next struct {
	address string
	trail
}

func (n next) entry() frontier.Entry { return n.trail.entry(n.address) }

// follow returns those of a page's links that are in scope. from is the page's
// trail, with wasPublic if it came from a public address.
func (f *fetcher) follow(ctx context.Context, page string, from trail, links []link) (followed []next) {
	for _, l := range links {
		n, isInScope := f.step(page, from, l)
		switch host := hostOf(n.address); {
		case !isInScope:
			if n.depth > deepest && f.Depth == deepest {
				f.notice("some links are not followed, since they lie deeper than depth", n.address)
			}
		case l.kind == toTrap:
			f.notice("some links are not followed, since many pages like theirs have said the same, as an endless calendar's do", n.address)
		case n.lists > maxLists:
			f.notice("some links are not followed, since they lie behind more than 10000 sitemaps or feeds in a row", n.address)
		case !l.isRedirect() && isEndless(n.address):
			f.notice("some links are not followed, since their addresses repeat themselves as a trap's do", n.address)
		// The dial would refuse it, but by then it would count as seen, even for a private page.
		case !n.has(inside) && host != hostOf(page) && f.isPrivate(ctx, host):
			f.notice("some links are not followed, since they lead from a public site to a private address", n.address)
		default:
			followed = append(followed, n)
		}
	}
	return followed
}

func (s *scope) step(page string, from trail, l link) (n next, isInScope bool) {
	n = next{l.address, trail{seed: from.seed, home: from.home, depth: from.depth, lists: from.lists}}
	if !from.has(wasPublic) {
		n.marks = from.marks & inside
	}
	host := hostOf(l.address)
	if rest, isPlain := strings.CutPrefix(l.address, "http://"); isPlain && !l.isRedirect() &&
		(s.seedHosts[host] || host == hostOf(page) && strings.HasPrefix(page, "https:")) {
		n.address = "https://" + rest // A site that answers on both would give each record twice.
	}
	switch l.kind {
	case toPage, toTrap:
		n.depth++
	case toSequel:
		if n.depth++; s.depth == deepest {
			n.depth = 1
		}
	case toFeed:
		n.depth, n.marks = n.depth+1, n.marks|listed
	case toEntry:
		n.lists++
	case toList:
		n.lists, n.marks = n.lists+1, n.marks|listed
	case toGuess:
		n.marks |= listed | guessed
	case movedTo, foundAt:
		n.redirects, n.marks = from.redirects+1, n.marks|from.marks&(atStart|listed|guessed)
		isSameSite := strings.TrimPrefix(host, "www.") == strings.TrimPrefix(hostOf(page), "www.")
		if n.has(atStart) && (l.kind == movedTo || isSameSite || s.depth == 0) && !s.hasHost(host, n.trail) {
			n.home = host
		}
	}
	switch {
	case n.has(atStart):
		return n, s.hasHost(host, n.trail)
	case n.has(listed):
		// A site may keep its sitemaps on another host, whose own pages stay out of scope.
		return n, n.depth <= s.depth && (l.kind != toFeed || s.hasHost(host, n.trail)) && !matches(s.exclude, n.address)
	}
	return n, s.covers(n.address, n.trail)
}

// isPrivate remembers its answers.
func (f *fetcher) isPrivate(ctx context.Context, host string) bool {
	isPrivate, isKnown := f.privateHosts.GetIfPresent(host)
	if !isKnown {
		isPrivate = f.client.IsOnlyPrivate(ctx, (&url.URL{Host: host}).Hostname())
		f.privateHosts.Set(host, isPrivate)
	}
	return isPrivate
}
