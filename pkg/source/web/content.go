package web

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"harvest/pkg/record"
	"harvest/pkg/source/web/internal/markup"
	"harvest/pkg/source/web/internal/reach"
	"harvest/pkg/source/web/internal/sitemap"
)

// longestDetour is how long a record outlasts a redirect that is called temporary.
const longestDetour = 30 * day

// interpret takes an answer that is no outage.
func (v *visit) interpret(ctx context.Context, r *reply, wasConditional bool) {
	reference, isPermanent := r.location()
	switch {
	case r.isSuccess() && r.Body != nil && len(r.Body) == 0: // A script that dies often leaves this.
		v.refuse(errors.New("the server sent an empty page"))
	case r.isSuccess():
		if err := v.read(ctx, r); err != nil {
			if v.reject(err); v.record != nil && !r.isCut {
				v.record.Body, v.record.ContentType = r.Body, contentTypeOf(r)
			}
			return
		}
		v.noteAnswer(r)
	case r.Status == http.StatusNotModified && wasConditional:
		links := unpackLinks(v.page.links)
		v.isList = v.isList || len(links) > 0 && (links[0].kind == toEntry || links[0].kind == toList)
		if wishes := v.wishesIn(r); wishes.NoIndex || v.page.hasRecord() && !v.isKept() {
			v.page.lapse()
		} else if wishes.NoFollow && !v.isList {
			v.page.links, v.page.etag, v.page.modified = nil, "", ""
		}
		v.noteAnswer(r)
	case reference != "":
		if err := v.redirect(ctx, r, reference, isPermanent); err != nil {
			v.reject(err)
		}
	case r.Status == http.StatusNotFound, r.Status == http.StatusGone:
		if v.trail.has(atStart) && v.page.state == plain {
			v.reject(errors.New(r.String()))
		}
		v.page.forget()
	case r.Status == http.StatusUnauthorized && v.trail.has(atStart):
		v.reject(fmt.Errorf("%s; check web-username, web-password and web-header", r))
	default:
		v.refuse(errors.New(r.String()))
	}
}

// refuse is reject for a page that anybody would miss. Most sites link to some that are not for the public.
func (v *visit) refuse(cause error) {
	if v.page.failed = 1; v.page.hasRecord() || v.trail.has(atStart|listed) {
		v.reject(cause)
	}
}

func (v *visit) wishesIn(r *reply) markup.Wishes {
	return markup.WishesIn(r.Header.Values("X-Robots-Tag"), v.agent)
}

// isKept is false for what stands where a sitemap on a foreign host was expected.
func (v *visit) isKept() bool { return v.keeps(v.page.url) && v.isOnItsSite() }

func (v *visit) isOnItsSite() bool {
	return v.trail.has(atFormerHome) || v.hasHost(hostOf(v.page.url), v.trail)
}

func (v *visit) noteAnswer(r *reply) {
	if v.isPage, v.page.loadTime = !v.isList, r.took.Microseconds(); v.page.state != lapsed {
		v.page.answered = time.Now().UnixMicro()
	}
}

func (v *visit) redirect(ctx context.Context, r *reply, reference string, isPermanent bool) error {
	target, err := v.locate(r.address, reference)
	switch {
	case err != nil:
		return fmt.Errorf("it redirects, and %w", err)
	case target == v.page.url:
		return errors.New("it redirects to itself, as a site does that needs a cookie; web-header can give one")
	case v.trail.redirects >= maxDetour:
		return fmt.Errorf("it is reached by %d redirects, which is the limit, and redirects again", maxDetour)
	}
	kind, hadRecord := foundAt, v.page.hasRecord()
	if isPermanent {
		kind = movedTo
	}
	if n, isInScope := v.step(v.page.url, v.trail, link{kind, target}); isInScope && !n.has(inside) && v.isPrivate(ctx, hostOf(target)) {
		return fmt.Errorf("it redirects to %s, and %w", hostOf(target), reach.ErrPrivate)
	}
	v.page.forget()
	v.page.links = packLinks([]link{{kind, target}})
	// A site that is being mended sends every page to one notice.
	if isDetour := !isPermanent && time.Since(time.UnixMicro(v.page.answered)) < longestDetour; hadRecord && isDetour {
		v.page.state = live
	} else if hadRecord {
		v.page.state = moved
	}
	return nil
}

func isHTML(mediaType string) bool {
	return mediaType == "text/html" || mediaType == "application/xhtml+xml"
}

func (v *visit) isWanted(mediaType string) bool {
	return isHTML(mediaType) || slices.ContainsFunc(v.MediaTypes, func(wanted string) bool { return strings.EqualFold(wanted, mediaType) })
}

// mayBeList goes by more than the type, since servers send sitemaps under any.
func (v *visit) mayBeList(r *reply) bool {
	switch r.mediaType() {
	case "application/xml", "text/xml", "application/rss+xml", "application/atom+xml", "application/rdf+xml":
		return true
	case "text/plain", "text/html", "application/gzip", "application/x-gzip", "application/octet-stream", "":
		return v.trail.has(atStart|listed) || strings.Contains(strings.ToLower(r.address.Path), "sitemap")
	}
	return v.trail.has(listed)
}

func (v *visit) wants(r *reply) int64 {
	switch kind := r.mediaType(); {
	case v.mayBeList(r):
		return sitemap.MaxBytes
	case kind == "" || v.isWanted(kind):
		return maxPage
	}
	return 0
}

// read takes a body. After an error the page is as it was, but for links that it has gained.
func (v *visit) read(ctx context.Context, r *reply) error {
	if r.mediaType() == "" {
		kind, _, _ := strings.Cut(http.DetectContentType(r.Body), ";")
		r.Header.Set("Content-Type", kind)
	}
	isWanted, wishes := v.isWanted(r.mediaType()), v.wishesIn(r)
	if encoding := strings.ToLower(r.Header.Get("Content-Encoding")); isWanted && slices.Contains([]string{"br", "zstd", "deflate", "compress", "x-gzip"}, encoding) {
		return errEncoding
	}
	var links []link
	var body []byte
	err := sitemap.ErrOther
	if v.mayBeList(r) {
		links, err = v.readList(r, isWanted)
	}
	switch v.isList = !errors.Is(err, sitemap.ErrOther) || v.trail.has(guessed); {
	case err == nil, v.trail.has(guessed) && len(links) == 0:
	case v.isList:
		// What a list that is cut short still gave is worth following, until it is whole again.
		if len(links) > 0 {
			v.page.links, v.page.etag, v.page.modified = packLinks(links), "", ""
		}
		return err
	case !isWanted && v.trail.has(atStart|listed):
		return fmt.Errorf("%w, and its type %.100q is not HTML or one of media-type", err, r.mediaType())
	case !isWanted:
	case len(r.Body) > maxPage:
		r.isCut = true
		return errTooLarge(maxPage)
	case isHTML(r.mediaType()):
		if links, body, err = v.readHTML(ctx, r, &wishes); err != nil {
			return err
		}
	case !wishes.NoIndex && v.isKept():
		body = r.Body
	}
	if wishes.NoFollow && !v.isList {
		links = nil
	}
	if v.take(r, links, body); !v.isList && (v.wishesIn(r) != markup.Wishes{} || !v.isOnItsSite()) {
		v.page.etag, v.page.modified = "", "" // Either may change while the page does not.
	}
	return nil
}

func (v *visit) readList(r *reply, isWanted bool) ([]link, error) {
	text, err := gunzip(r.Body, sitemap.MaxBytes)
	if r.isCut {
		err = errTooLarge(sitemap.MaxBytes)
	}
	isExpected := v.trail.has(atStart|listed) || strings.Contains(strings.ToLower(r.address.Path), "sitemap")
	if isText := !bytes.Contains(text[:min(len(text), 16)], []byte("<")); err != nil && !isExpected || err == nil && isText && isWanted && !v.trail.has(listed) {
		return nil, sitemap.ErrOther
	} else if err != nil {
		return nil, err
	}
	list, err := sitemap.Read(text, r.address)
	if err != nil && !isExpected && len(list.Pages) == 0 {
		err = sitemap.ErrOther
	}
	return v.gather(v.gather(nil, toList, r.address, list.Lists), toEntry, r.address, list.Pages), err
}

// readHTML returns no body for a page that is to have no record.
func (v *visit) readHTML(ctx context.Context, r *reply, wishes *markup.Wishes) (links []link, body []byte, err error) {
	p, err := markup.Read(r.Body, r.Header.Get("Content-Type"))
	if err != nil {
		return nil, nil, err
	}
	p.AddWishes(wishes, v.agent)
	base := p.BaseOf(r.address)
	links = v.linksOf(p, base)
	if v.markTraps(ctx, p.Likeness, links); v.isAtDefaultDepth() {
		v.markSequels(ctx, links)
	}
	switch {
	case wishes.NoIndex || !v.isKept():
	case v.Emit == emitXHTML:
		body, err = p.XHTML()
	case v.Emit == emitMetadata:
		body, err = p.Metadata(v.page.url, base)
	default:
		body = r.Body
	}
	return links, body, err
}

// take stores what a page says now. A nil body means that it has no record.
func (v *visit) take(r *reply, links []link, body []byte) {
	p, sent := &v.page, v.page.digest
	p.forget()
	p.edition, p.links, p.etag = v.edition, packLinks(links), validator(r.Header.Get("ETag"))
	modified, err := http.ParseTime(r.Header.Get("Last-Modified"))
	// A page may change again within the second that it is dated.
	if err == nil && modified.Before(r.Date().Truncate(time.Second)) {
		p.modified = validator(r.Header.Get("Last-Modified"))
	}
	if body == nil {
		return
	}
	sum := sha256.Sum256(body)
	if p.state, p.digest = live, base64.RawStdEncoding.EncodeToString(sum[:18]); p.digest == sent {
		return
	}
	v.record = &record.Record{ID: p.url, Date: modified, Body: body, Headers: map[string]string{record.HeaderRecordSrc: p.url}}
	if v.Emit == emitPage {
		v.record.ContentType = contentTypeOf(r)
	}
}

// validator returns a header's value, if it is fit to store and to send back.
func validator(value string) string {
	if len(value) > 256 || strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' }) {
		return ""
	}
	return value
}

func contentTypeOf(r *reply) string {
	kind, parameters, _ := mime.ParseMediaType(validator(r.Header.Get("Content-Type")))
	return cmp.Or(mime.FormatMediaType(kind, parameters), validator(r.mediaType()))
}
