package oai

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	standin "harvest/internal/oaistandin"
	"harvest/pkg/internal/remote"
)

func TestOneRepositoryThatIsDownStopsNoOther(t *testing.T) {
	r := newRig(t, standin.Numbered(3)...)
	down, third := standin.Start(t), standin.Start(t, standin.Numbered(3)...)
	down.Misbehave(standin.Status(503, "Retry-After", "86400"))
	r.URLs = []string{down.URL, r.URL + "\r\n" + third.URL + "?verb=Identify"}
	r.fails(down.Name).equal("records with the same ids", len(r.target), 6)
	r.equal("swept", r.swept, []string{r.Name + " true", third.Name + " true"})

	r.env.SourceName, r.env.Name, r.env.IsSourceNamed = "shared", "shared", true
	r.fails(down.Name).equal("swept", r.swept, []string{})
}

func TestAListOfAddressesMayHaveCommentsAndAnyLineEnd(t *testing.T) {
	r := newRig(t, standin.Numbered(1)...)
	second, left := standin.Start(t, standin.Numbered(1)...), standin.Start(t)
	r.URLs = []string{"# Ours\r" + r.URL + "\t# north\r\n\r\n#" + left.URL + "\r" + second.URL + " \n"}
	r.run().equal("swept", r.swept, []string{r.Name + " true", second.Name + " true"})
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	r := newRig(t)
	elsewhere := standin.Start(t, standin.Numbered(3)...)
	var home, abroad atomic.Value
	r.Misbehave(func(x *standin.Exchange) {
		home.Store(fmt.Sprint(x.Request.Header, x.Request.URL))
		x.Request.Form.Del("key")
		standin.Status(302, "Location", elsewhere.URL+"?"+x.Request.Form.Encode())(x)
	})
	elsewhere.Misbehave(func(x *standin.Exchange) { abroad.Store(fmt.Sprint(x.Request.Header, x.Request.URL)) })
	r.URLs = []string{strings.Replace(r.URL, "//", "//user:pass-word@", 1) + "?key=query-key"}
	r.Headers = []string{"X-Key: header-key"}
	r.run().holds(3)
	seen := fmt.Sprint(abroad.Load(), r.log.String(), r.sent[0], r.listings, r.swept)

	r.Misbehave(func(x *standin.Exchange) {
		x.Status, x.Body = 403, fmt.Sprint("pass-word", x.Request.Header, x.Request.URL)
	})
	seen += r.try().Error()
	r.Misbehave(standin.HangUp)
	r.env.Outages.Patience = 1
	seen += r.try().Error() + r.log.String()
	for _, secret := range []string{remote.BasicToken("user:pass-word"), "header-key", "query-key"} {
		r.equal("the server got "+secret, strings.Contains(home.Load().(string), secret), true)
		r.equal("leaked "+secret+" in "+seen, strings.Contains(seen, secret) || strings.Contains(seen, "pass-word"), false)
	}
	r.equal("the user agent", strings.Contains(abroad.Load().(string), "Harvest (OAI-PMH"), true)
}

func TestBadSettings(t *testing.T) {
	for want, change := range map[string]func(*rig){
		"http://":              func(r *rig) { r.URLs = []string{"localhost/oai"} },
		"percent-encode":       func(r *rig) { r.URLs = []string{"http://user:12?secret@localhost/oai"} },
		"give metadata-prefix": func(r *rig) { r.URLs = []string{r.URL + "?metadataPrefix=mods"} },
		"several servers":      func(r *rig) { r.URLs, r.Password = []string{r.URL, standin.Start(r.T).URL}, "secret" },
		"Name: value":          func(r *rig) { r.Headers = []string{"secret"} },
		"not a date":           func(r *rig) { r.From = "01/02/2024" },
		"is after":             func(r *rig) { r.From, r.Until = "2024-01-02", "2024-01-01" },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			change(r)
			if _, err := open(r.Settings, r.env); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("got %v", err)
			}
		})
	}
}
