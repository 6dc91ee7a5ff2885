package paths

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"harvest/bench/internal/measure"
	"harvest/internal/testenv"
	"harvest/pkg/record"
)

func (s *site) writeDump() string {
	return measure.WriteFile(s, filepath.Join(s.dir, "dump.xml"), func(out *bufio.Writer) {
		fmt.Fprint(out, "<all>")
		for n := range s.count {
			fmt.Fprintf(out, "%s\n", withoutDeclaration(s.body(n)))
		}
		fmt.Fprint(out, "</all>")
	})
}

func withoutDeclaration(body []byte) []byte {
	if bytes.HasPrefix(body, []byte("<?xml")) {
		_, body, _ = bytes.Cut(body, []byte("?>"))
	}
	return body
}

// requestBytes is about the size of an OAI-PMH page, and of a request to extract-http.
const requestBytes = 1 << 20

// serveWeb answers as an OAI-PMH provider of the input, and as an API that knows every record.
func (s *site) serveWeb() (url string) {
	routes := http.NewServeMux()
	routes.HandleFunc("/about/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"cited":3}`)
	})
	routes.HandleFunc("/oai", func(w http.ResponseWriter, r *http.Request) {
		page := fmt.Appendf(nil, `<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><responseDate>%s</responseDate><request/>`, time.Now().UTC().Format(time.RFC3339))
		switch verb := r.FormValue("verb"); verb {
		case "Identify":
			page = append(page, `<Identify><earliestDatestamp>2020-01-01</earliestDatestamp><granularity>YYYY-MM-DD</granularity></Identify>`...)
		case "ListRecords", "ListIdentifiers":
			page = fmt.Appendf(page, "<%s>", verb)
			n, _ := strconv.Atoi(r.FormValue("resumptionToken")) // The first page has none.
			for ; n < s.count && len(page) < requestBytes; n++ {
				item := fmt.Appendf(nil, `<header><identifier>oai:example.org:%d</identifier><datestamp>2021-01-01</datestamp></header>`, n)
				if verb == "ListRecords" {
					item = fmt.Appendf(nil, `<record>%s<metadata>%s</metadata></record>`, item, withoutDeclaration(s.body(n)))
				}
				page = append(page, item...)
			}
			if n < s.count {
				page = fmt.Appendf(page, "<resumptionToken>%d</resumptionToken>", n)
			}
			page = fmt.Appendf(page, "</%s>", verb)
		default:
			page = append(page, `<error code="noSetHierarchy"/>`...)
		}
		fmt.Fprintf(w, "%s</OAI-PMH>", page)
	})
	server := httptest.NewServer(routes)
	s.Cleanup(server.Close)
	return server.URL
}

func (s *site) extractHTTP(to string) {
	address := "127.0.0.1:" + testenv.FreePort(s)
	inbox := s.start("extract-http", "", to, "--listen", address, "--source-name", "posted")
	measure.Await(s, 1, func() int {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return 0
		}
		measure.Must(s, connection.Close())
		return 1
	})
	for n := 0; n < s.count; {
		var lines bytes.Buffer
		for ; n < s.count && lines.Len() < requestBytes; n++ {
			measure.Must(s, record.WriteLine(&lines, record.Line{ID: fmt.Sprint("urn:posted:", n), Body: string(s.body(n))}))
		}
		reply, err := http.Post("http://"+address+"/lines", "application/jsonl", &lines)
		measure.Must(s, err)
		answer, err := io.ReadAll(reply.Body)
		if measure.Must(s, errors.Join(err, reply.Body.Close())); reply.StatusCode != http.StatusAccepted {
			s.Fatalf("extract-http: %s", answer)
		}
	}
	s.account("extract-http", inbox.Stop())
}

// serveSites spreads the input over web sites, one record to a page, and returns their first pages.
func (s *site) serveSites() (seeds []string) {
	const linksPerPage = 4
	hosts := min(s.count, 100)
	pages := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		page := fmt.Appendf(nil, "<!doctype html><title>%d</title><h1>%[1]d</h1><pre>%s</pre>", n, html.EscapeString(string(s.body(n))))
		for i := range linksPerPage {
			if next := (n/hosts*linksPerPage+1+i)*hosts + n%hosts; next < s.count {
				page = fmt.Appendf(page, `<a href="/%d">More</a>`, next)
			}
		}
		_, _ = w.Write(page)
	})
	for n, site := range measure.ServeHosts(s, hosts, pages) {
		seeds = append(seeds, fmt.Sprint(site, "/", n))
	}
	return seeds
}
