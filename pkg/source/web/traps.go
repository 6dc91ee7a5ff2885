package web

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"harvest/pkg/source/web/internal/markup"
)

const (
	maxSegments = 40
	maxRepeats  = 3
)

// isEndless recognises the addresses that a relative link makes when it is
// followed again and again, as in /a/b/a/b/a/b/a/b or ?sort=x&sort=x&sort=x&sort=x.
func isEndless(address string) bool {
	const beforePath = 2
	if strings.Count(address, "/")+strings.Count(address, "&") < beforePath+maxRepeats {
		return false
	}
	path, query, _ := strings.Cut(address, "?")
	segments := strings.Split(path, "/")[beforePath+1:]
	repeats := make(map[string]int)
	for _, part := range append(strings.Split(query, "&"), segments...) {
		// Stores spread their files over folders such as 00/00/00/01.
		isSpreader := len(part) <= 3 && strings.Trim(part, "0123456789") == ""
		if repeats[part]++; repeats[part] > maxRepeats && !isSpreader {
			return true
		}
	}
	return len(segments) > maxSegments
}

// How many pages of one shape may say the same before they count as a trap.
const (
	// For addresses with a value that may be a session id.
	maxCopies = 5
	// For pages in a row of an endless calendar, which differ only in numbers and the names of months.
	maxEmptyDates = 36
	// For any others.
	maxTwins = 100

	maxRemembered = 200_000
)

// traps notices pages that are made without end, and say nothing new.
type traps struct {
	mutex  sync.Mutex
	copies map[kinship]int
	dated  map[kinship]*datedKin
	shapes map[uint64]*shapeState
}

// kinship is the same for pages of one shape that say the same.
type kinship struct{ shape, says uint64 }

// datedKin counts pages at dated addresses that differ only in numbers.
type datedKin struct {
	seen, soundedAt int
	// inARow counts those since other pages last raised the shape's news.
	inARow, news int
	isEndless    map[direction]bool
}

type shapeState struct {
	// news counts the dated pages that are not known to be an endless calendar's.
	news int
	// isBarren says that there have been too many copies, and isEndless too many empty dates.
	isBarren  bool
	isEndless map[direction]bool
}

// shapeOf is the same for addresses that differ only in numbers and in the values of their parameters.
func shapeOf(address string) uint64 {
	shape, isInValue := make([]byte, 0, 200), false
	host := hostOf(address)
	for _, c := range []byte(address[strings.Index(address, host)+len(host):]) {
		isInValue = c == '=' || isInValue && c != '&'
		if !isInValue && (c < '0' || c > '9') {
			shape = append(shape, c)
		}
	}
	return xxhash.Sum64(append(shape, host...))
}

// withoutTokens leaves out the parameters whose values are long enough to be session ids.
func withoutTokens(address string) string {
	const shortestToken = 12
	path, query, hasQuery := strings.Cut(address, "?")
	if !hasQuery {
		return address
	}
	return path + "?" + strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		return len(parameter[strings.IndexByte(parameter, '=')+1:]) >= shortestToken
	}), "&")
}

// kinshipOf adds to what a page says where it leads, since a list is new for that even if its words are not.
func kinshipOf(page string, says uint64, links []link, hasDate bool) kinship {
	kin := kinship{shapeOf(page), says}
	for _, l := range links {
		if shapeOf(l.address) != kin.shape && (!hasDate || !isDated(l.address)) {
			kin.says += xxhash.Sum64String(withoutTokens(l.address))
		}
	}
	return kin
}

// markTraps marks, on a page that is one too many of its kind, the links that
// lead to more of them. A page that says anything new keeps all its links.
func (v *visit) markTraps(ctx context.Context, likeness markup.Likeness, links []link) {
	page, most := v.page.url, maxTwins
	if withoutTokens(page) != page {
		most = maxCopies
	}
	d, hasDate := dateIn(page)
	kin := kinshipOf(page, 0, links, hasDate)
	exact, alike := kinship{kin.shape, kin.says + likeness.Text}, kinship{kin.shape, kin.says + likeness.Words}
	if hasDate { // Pages for different times are left to the rule for calendars.
		exact.says += uint64(d.value) + xxhash.Sum64String(d.monthAndDay())
	}
	isCopy := v.traps.countCopy(exact) > most
	isEmptyDate := hasDate && v.traps.countDate(alike, func(way direction) bool { return v.isEndlessCalendar(ctx, alike, d, way) })
	if !isCopy && !isEmptyDate {
		return
	}
	v.traps.locked(func() {
		own := v.traps.shape(kin.shape)
		own.isBarren = own.isBarren || isCopy
		for i, l := range links {
			shape := v.traps.shapes[shapeOf(l.address)]
			if shape == nil {
				continue
			}
			to, isDated := dateIn(l.address)
			if isCopy && shape.isBarren || isEmptyDate && isDated && shape.isEndless[to.sideOf(d)] {
				links[i].kind = toTrap
			}
		}
	})
}

func (t *traps) locked(work func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.copies == nil || len(t.copies) > maxRemembered {
		t.copies, t.dated, t.shapes = make(map[kinship]int), make(map[kinship]*datedKin), make(map[uint64]*shapeState)
	}
	work()
}

func (t *traps) shape(shape uint64) *shapeState {
	if t.shapes[shape] == nil {
		t.shapes[shape] = &shapeState{isEndless: make(map[direction]bool)}
	}
	return t.shapes[shape]
}

func (t *traps) countCopy(kin kinship) (count int) {
	t.locked(func() {
		t.copies[kin]++
		count = t.copies[kin]
	})
	return count
}

// countDate reports whether a page is one empty date too many. isEndless asks
// the site, so it is called without the lock, and at ever longer intervals.
func (t *traps) countDate(kin kinship, isEndless func(direction) bool) (isTooMany bool) {
	var k *datedKin
	var toSound []direction
	t.locked(func() {
		if t.dated[kin] == nil {
			t.dated[kin] = &datedKin{isEndless: make(map[direction]bool)}
		}
		k = t.dated[kin]
		if k.seen++; k.seen > max(maxEmptyDates, 2*k.soundedAt) {
			k.soundedAt, toSound = k.seen, slices.DeleteFunc([]direction{back, forth}, func(way direction) bool { return k.isEndless[way] })
		}
	})
	endless := slices.DeleteFunc(toSound, func(way direction) bool { return !isEndless(way) })
	t.locked(func() {
		shape := t.shape(kin.shape)
		for _, way := range endless {
			k.isEndless[way] = true
		}
		if k.news != shape.news {
			k.inARow = 0
		}
		// The days without an issue do not end an archive, however many there are in all.
		if len(k.isEndless) == 0 {
			shape.news++
		}
		k.news = shape.news
		if k.inARow++; k.inARow > maxEmptyDates {
			isTooMany = len(k.isEndless) > 0
			maps.Copy(shape.isEndless, k.isEndless)
		}
	})
	return isTooMany
}

func (t *traps) forget() { t.locked(func() { t.copies = nil }) }
