package oai

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standin "harvest/internal/oaistandin"
	"harvest/pkg/record"
	"harvest/pkg/stage"
)

func TestFirstHarvestThenChanges(t *testing.T) {
	r := newRig(t, standin.Numbered(25)...)
	r.Configure(func(c *standin.Config) { c.Earliest, c.Gzip = "2024-01-01", true })
	// The stand-in's tokens hold +, &, =, % and a space.
	r.run().sends(25).holds(25).equal("from", r.asked("from"), []string{""}).equal("expected", r.expected, 25)
	r.equal("swept", r.swept, []string{r.Name + " true"})

	r.run().sends(0)
	r.Retitle(standin.ID(2), "New")
	r.Delete(standin.ID(3))
	r.run().sends(2).holds(25, 3).equal("title", r.title(2), "New")
	r.equal("the deletion", fmt.Sprint(r.sent[1].Deleted, r.sent[1].Filtered, len(r.sent[1].Body)), "true false 0")
}

func TestHeaders(t *testing.T) {
	r := newRig(t, standin.Numbered(1, "b", "a:x y")...)
	r.run().equal("headers", r.record(1).Headers, map[string]string{
		HeaderDatestamp: "2020-01-01T12:00:00Z", record.HeaderSets: "a:x%20y b",
		HeaderSetNames: "The a:x y set\nThe b set", record.HeaderHarvestSrc: r.URL,
	}).equal("date", r.record(1).Date, time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC))
}

func TestWatermarkIsTheServersClockLessTheOverlap(t *testing.T) {
	r := newRig(t, standin.Numbered(3)...)
	r.Configure(func(c *standin.Config) { c.Ahead = -100 * day })
	r.Edit(standin.ID(1), func(record *standin.Record) { record.Date = time.Now().Add(900 * day) })
	began := time.Now()
	r.run()
	r.Append(standin.Record{ID: standin.ID(4), Date: began.Add(-100*day - 20*time.Hour), Metadata: standin.DC("Late")})
	from, _ := time.Parse(time.RFC3339, r.run().holds(4).asked("from")[0])
	if off := from.Sub(began.Add(-101 * day)); off < -time.Second || off > time.Since(began) {
		t.Errorf("from is %s", from)
	}
}

func TestClockThatWentBack(t *testing.T) {
	r := newRig(t, standin.Numbered(3)...)
	r.Configure(func(c *standin.Config) { c.Ahead = 400 * day })
	r.run().Configure(func(c *standin.Config) { c.Ahead = 0 })
	r.Retitle(standin.ID(1), "New")
	r.run().logs("gone back").run().equal("title", r.title(1), "New")
}

func TestGranularity(t *testing.T) {
	r := newRig(t, standin.Numbered(9)...)
	r.From, r.Until = "2020-01-03", "2020-01-05"
	r.run().sends(3).equal("until", r.asked("until"), []string{"2020-01-05T23:59:59Z"})
	r.run().sends(0).equal("requests", r.asked("from"), []string{})

	r.Configure(func(c *standin.Config) { c.Days = true })
	r.From, r.Until = "2020-01-03T01:00:00Z", "2020-01-06T13:00:00Z"
	r.run().sends(4).equal("from", r.asked("from"), []string{"2020-01-03"})

	r.Misbehave(standin.Replace("YYYY-MM-DD", "YYYY-MM-DDThh:mm:ssZ"))
	r.From = "2020-01-02"
	r.run().sends(5).logs("sent as days")
}

func TestResumesAtTheLastQueuedPage(t *testing.T) {
	r := newRig(t, standin.Numbered(45)...)
	r.stopAt(3).sends(20).equal("swept", r.swept, []string{})
	r.Retitle(standin.ID(1), "Changed meanwhile")
	r.run().sends(26).holds(45).equal("title", r.title(1), "Changed meanwhile").equal("expected", r.expected, 25)
}

func TestSweepAfterAResumedList(t *testing.T) {
	r := newRig(t, standin.Numbered(45)...)
	r.run().Remove(standin.ID(7))
	r.Full = true
	r.stopAt(3).holds(45)
	r.Full = false
	r.run().sends(24).holds(45, 7)
}

func TestSavedTokenThatNoLongerWorks(t *testing.T) {
	for name, fault := range map[string]standin.Fault{"refused": standin.Refuse("badResumptionToken"), "page": standin.WebPage,
		"no match": standin.Refuse("noRecordsMatch"), "404": standin.Status(404)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, standin.Numbered(45)...)
			r.stopAt(3).Misbehave(standin.OnPage(3, standin.Times(1, fault)))
			r.run().sends(45).holds(45)
		})
	}
}

func TestPassingFaults(t *testing.T) {
	for name, fault := range map[string]standin.Fault{"hang-up": standin.HangUp, "half": standin.HangUpHalfway, "cut": standin.CutShort,
		"empty": func(x *standin.Exchange) { x.Body = "" }, "500": standin.Status(500), "502": standin.Status(502), "429": standin.Status(429),
		"token": standin.Refuse("badResumptionToken"), "no end": standin.Replace("</ListRecords>", "")} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, standin.Numbered(35)...)
			r.Configure(func(c *standin.Config) { c.NoListSize = true })
			r.Misbehave(standin.OnPage(3, standin.Times(2, fault)))
			r.run().sends(35).holds(35).equal("a detour", strings.Contains(r.log.String(), "get past"), false)
			r.run().sends(0)
		})
	}
}

func TestTokenThatIsAlwaysRefused(t *testing.T) {
	r := newRig(t, standin.Numbered(25)...)
	r.Misbehave(standin.OnPage(2, standin.Refuse("badResumptionToken")))
	r.fails("incomplete", "badResumptionToken").sends(10).equal("starts", len(r.asked("from")), 1+maxRestarts)
	r.Misbehave()
	r.run().holds(25)
}

func TestRetryAfter(t *testing.T) {
	for name, value := range map[string]func() string{"seconds": func() string { return "1" },
		"date": func() string { return time.Now().Add(3 * time.Second).UTC().Format(http.TimeFormat) }} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, standin.Numbered(15)...)
			r.Misbehave(standin.OnPage(2, standin.Times(1, func(x *standin.Exchange) { standin.Status(503, "Retry-After", value())(x) })))
			began := time.Now()
			r.run().holds(15).equal("waited", time.Since(began) >= time.Second, true)
		})
	}
}

func TestDelay(t *testing.T) {
	r := newRig(t, standin.Numbered(25)...)
	r.Delay = stage.Delay(100 * time.Millisecond)
	began := time.Now()
	r.run().equal("waited between five requests", time.Since(began) >= 400*time.Millisecond, true)
}

func TestSameTokenWhileNewRecordsArrive(t *testing.T) {
	r := newRig(t, standin.Numbered(150)...)
	var next atomic.Value
	r.Misbehave(standin.OnVerb("ListRecords", func(x *standin.Exchange) {
		if x.Request.Form.Get("resumptionToken") == "cursor" {
			x.Request.Form.Set("resumptionToken", next.Load().(string))
			r.Answer(x)
		}
		next.Store(x.Token)
	}, standin.WithToken("cursor")))
	r.run().sends(150).holds(150)
}

func TestBarrenPages(t *testing.T) {
	var count atomic.Int64
	for name, fault := range map[string]standin.Fault{
		"same token": func(x *standin.Exchange) { standin.WithToken(x.Request.Form.Get("resumptionToken"))(x) },
		"empty":      func(x *standin.Exchange) { standin.EmptyPage(fmt.Sprint(count.Add(1)))(x) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, standin.Numbered(35)...)
			r.Misbehave(standin.When(func(x *standin.Exchange) bool { return x.Request.Form.Has("resumptionToken") }, fault))
			r.fails("incomplete", "nothing new").equal("swept", r.swept, []string{})
			r.Misbehave()
			r.run().holds(35)
		})
	}
}

func TestSomeEmptyPages(t *testing.T) {
	r := newRig(t, standin.Numbered(25)...)
	r.Misbehave(standin.OnPage(2, standin.Times(30, func(x *standin.Exchange) {
		standin.EmptyPage(fmt.Sprint("n=", time.Now().UnixNano(), "&", x.Request.Form.Get("resumptionToken")))(x)
	})))
	r.run().sends(25)
}

func TestNoRecordsMatch(t *testing.T) {
	r := newRig(t, standin.Numbered(5)...)
	nothing := standin.OnVerb("ListRecords", standin.Refuse("noRecordsMatch"), func(x *standin.Exchange) { x.Status = 422 })
	r.Misbehave(nothing)
	r.run().sends(0).Misbehave()
	r.run().holds(5).Misbehave(nothing)
	r.Full = true
	r.run().holds(5).Misbehave(standin.OnVerb("ListRecords", standin.EmptyPage("")))
	r.run().holds(5)
}

func TestAListIsTakenOnlyFromASuccess(t *testing.T) {
	for _, status := range []int{300, 400, 403, 404, 451} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			r := newRig(t, standin.Numbered(5)...)
			r.Misbehave(standin.OnVerb("ListRecords", func(x *standin.Exchange) { x.Status = status }))
			r.fails(http.StatusText(status)).sends(0).equal("sweeps", len(r.swept), 0).Misbehave()
			r.run().holds(5)
		})
	}
}

func TestStatusesOfTheProtocolsErrors(t *testing.T) {
	for status, isBelieved := range map[int]bool{200: true, 400: true, 404: true, 422: true, 500: true, 403: false, 451: false} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			r := newRig(t, standin.Numbered(5)...)
			r.Misbehave(standin.OnVerb("ListRecords", standin.Refuse("noRecordsMatch"), func(x *standin.Exchange) { x.Status = status }))
			if isBelieved {
				r.run().sends(0)
			} else {
				r.fails(http.StatusText(status))
			}
		})
	}
}

func TestListsThatSweepNothing(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"short count":   func(r *rig) { r.Configure(func(c *standin.Config) { c.ExtraListSize = 1 }) },
		"no match":      func(r *rig) { r.Misbehave(standin.OnPage(3, standin.Refuse("noRecordsMatch"))) },
		"date limit":    func(r *rig) { r.From = "2001-01-01" },
		"no identifier": func(r *rig) { r.Misbehave(standin.Replace(standin.ID(12), "")) },
		"stray comment": func(r *rig) {
			r.Configure(func(c *standin.Config) { c.NoListSize = true })
			r.Misbehave(standin.OnPage(2, standin.Replace("<ListRecords>", "<ListRecords><!--")))
		},
		"pages shift": func(r *rig) {
			r.Misbehave(standin.OnPage(1, standin.Times(1, func(*standin.Exchange) {
				r.Remove(standin.ID(1))
				r.Append(standin.Record{ID: standin.ID(1), Metadata: standin.DC("Moved to the end")})
			})))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, standin.Numbered(25)...)
			r.run().Remove(standin.ID(7))
			r.Full = true
			spoil(r)
			if r.run().holds(25); name != "date limit" {
				r.logs("nothing is swept")
			}
		})
	}
}

func TestShortListIsReadOnceMore(t *testing.T) {
	r := newRig(t, standin.Numbered(25)...)
	r.Configure(func(c *standin.Config) { c.ExtraListSize = 2 })
	r.run().logs("records=25 completeListSize=27").run().sends(25).run().sends(0)

	// A later list that is as short by chance gets its second reading too.
	r.Configure(func(c *standin.Config) { c.PageSize = 1 })
	r.Retitle(standin.ID(1), "New")
	r.Retitle(standin.ID(2), "New")
	r.Configure(func(c *standin.Config) { c.Ahead = 9 * day })
	r.run().sends(2).run().sends(2).run().sends(0)
}

func TestFullEvery(t *testing.T) {
	for policy, except := range map[string][]int{"no": {2}, "transient": {2}, "persistent": nil} {
		t.Run(policy, func(t *testing.T) {
			r := newRig(t, standin.Numbered(5)...)
			r.Configure(func(c *standin.Config) { c.DeletedRecord = policy })
			r.run().Remove(standin.ID(2))
			r.run().holds(5)
			r.FullEvery = time.Nanosecond
			r.run().holds(5, except...)
		})
	}
}

func TestOtherSettingsStartAfresh(t *testing.T) {
	r := newRig(t, standin.Numbered(5)...)
	r.run().Prefix = "marc21"
	r.run().sends(5).Envelope = true
	r.run().sends(5).equal("body", strings.HasPrefix(string(r.sent[0].Body), `<record xmlns="`+namespace), true)
	r.run().sends(0)
}

func TestIdentifierTwice(t *testing.T) {
	r := newRig(t, standin.Numbered(25)...)
	r.run().Remove(standin.ID(7))
	r.Append(standin.Record{ID: standin.ID(1), Date: time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC), Metadata: standin.DC("Older")},
		standin.Record{ID: standin.ID(2), Date: time.Date(2021, 1, 1, 0, 0, 0, 0, time.UTC), Metadata: standin.DC("Newer")},
		standin.Record{ID: standin.ID(3), Date: time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC), Deleted: true})
	r.Full = true
	r.run().holds(25, 7).equal("titles", r.title(1)+", "+r.title(2), "Record 1, Newer").logs("times=3").logs(standin.ID(2))

	r.stopAt(2).run().holds(25, 7).equal("titles after a stop", r.title(1)+", "+r.title(2), "Record 1, Newer")
}

func TestWebPage(t *testing.T) {
	r := newRig(t, standin.Numbered(5)...)
	r.run()
	before := r.run().asked("from")
	r.Configure(func(c *standin.Config) { c.Ahead = 30 * day })
	r.Misbehave(standin.WebPage)
	r.fails("not OAI-PMH", "Down for maintenance").Misbehave(standin.OnVerb("ListRecords", standin.WebPage))
	r.fails("not OAI-PMH", "Down for maintenance").Misbehave()
	after := r.run().asked("from")
	r.equal("the watermark stayed", after[0] < time.Now().UTC().Format(time.RFC3339) && after[0] >= before[0], true)
}

func TestWarningsAroundTheDocument(t *testing.T) {
	r := newRig(t, standin.Numbered(25)...)
	r.Misbehave(standin.Warnings)
	r.run().holds(25).logs("Undefined index")
}

func TestBrokenIdentifyAndListSets(t *testing.T) {
	r := newRig(t, standin.Numbered(5, "a")...)
	r.Misbehave(standin.OnVerb("Identify", standin.Refuse("badVerb")), standin.OnVerb("ListSets", standin.Status(500)))
	r.run().holds(5).logs("ListSets failed").Sets = []string{"*"}
	r.fails("listing the sets")
}

func TestRepairsAndRejects(t *testing.T) {
	r := newRig(t, standin.Numbered(15)...)
	r.run().Full = true
	r.Misbehave(standin.Replace("Record 2<", "Record\x0B2<"), standin.Replace("Record 4<", "Record \xE9<"), standin.Replace("Record 10<", "<![CDATA[<"))
	r.run().sends(13).holds(15).equal("rejects", len(r.rejects), 2).logs("records=1 first=[" + standin.ID(2))
	r.equal("bytes", strings.Contains(string(r.rejects[0].Body), "Record \xE9<"), true).equal("id", r.rejects[1].ID, standin.ID(10))
	r.equal("note", r.record(2).Headers[HeaderRepairs], fmt.Sprint(strings.Index(string(r.record(2).Body), "\uFFFD"), "=%0B"))
}
