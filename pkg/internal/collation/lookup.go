package collation

import (
	"strings"
	"sync"

	"harvest/pkg/internal/errcode"
)

// The collations that have standard names.
const (
	CodepointURI = "http://www.w3.org/2005/xpath-functions/collation/codepoint"
	CaseBlindURI = "http://www.w3.org/2005/xpath-functions/collation/html-ascii-case-insensitive"
	ucaURI       = "http://www.w3.org/2013/collation/UCA"
	saxonURI     = "http://saxon.sf.net/collation"
)

// Lookup returns the collation that an absolute URI names: code point, HTML ASCII
// case-insensitive, the Unicode Collation Algorithm with its parameters, or
// Saxon's spelling of the last.
func Lookup(uri string) (*Collation, error) {
	switch uri {
	case CodepointURI:
		return nil, nil
	case CaseBlindURI:
		return &Collation{uri: CaseBlindURI, key: lowerASCII}, nil
	}
	var t tailoring
	var unsupported string
	switch base, query, _ := strings.Cut(uri, "?"); base {
	case ucaURI:
		unsupported = t.setAll(query, t.setUCA)
		if !t.noFallback {
			unsupported = ""
		}
	case saxonURI:
		t.letterByLetter = true
		unsupported = t.setAll(query, t.setSaxon)
	default:
		return nil, errcode.New("FOCH0002", "unknown collation %.200q", uri)
	}
	if unsupported != "" {
		return nil, errcode.New("FOCH0002", "the collation parameter %.100q is not supported", unsupported)
	}
	return &Collation{uri: strings.Clone(uri), key: keyFunc(t)}, nil
}

// ForLanguage returns the collation for the lang and case-order attributes of
// xsl:sort, either of which may be empty.
func ForLanguage(lang, caseOrder string) *Collation {
	t := tailoring{lang: lang, upperFirst: caseOrder == "upper-first", letterByLetter: true}
	return &Collation{uri: saxonURI, key: keyFunc(t)}
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// cacheEntries bounds the cache, because a record can choose a language.
const cacheEntries = 64

var cache struct {
	sync.Mutex
	keys map[tailoring]func(string) string
}

func keyFunc(t tailoring) func(string) string {
	cache.Lock()
	defer cache.Unlock()
	key := cache.keys[t]
	if key == nil {
		if cache.keys == nil || len(cache.keys) >= cacheEntries {
			cache.keys = map[tailoring]func(string) string{}
		}
		t.lang = strings.Clone(t.lang) // it may be a slice of a record
		key = t.build()
		cache.keys[t] = key
	}
	return key
}
