package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/mholt/archives"

	"harvest/pkg/record"
)

func TestContainersAreToldByContent(t *testing.T) {
	entries := []string{"./a.xml", "<a/>", "sub/B.XML", "\xff\xfe<\x00\r\n"}
	plainTar := tarOf(t, entries...)
	for name, content := range map[string]string{
		"zip":        zipOf(t, entries...),
		"stored zip": zipWith(t, zip.Store, entries...),
		"zip.gz":     gzipped(t, zipOf(t, entries...)),
		"tar":        plainTar,
		"tar.gz":     gzipped(t, plainTar),
		"tar.bz2":    compressed(t, archives.Bz2{}, plainTar),
		"tar.xz":     compressed(t, archives.Xz{}, plainTar),
		"tar.zst":    compressed(t, archives.Zstd{}, plainTar),
		"tar.lz4":    compressed(t, archives.Lz4{}, plainTar),
		"tar.lz":     compressed(t, archives.Lzip{}, plainTar),
		"members":    gzipped(t, plainTar[:700]) + gzipped(t, plainTar[700:]),
		"two tars":   gzipped(t, tarOf(t, entries[:2]...)) + gzipped(t, tarOf(t, entries[2:]...)),
	} {
		t.Run(name, func(t *testing.T) {
			got := extractOne(t, "dump.xml", content)
			got.want(t, "dump.xml file:a.xml <a/>", "dump.xml file:sub/B.XML "+entries[3]).wantClean(t, 0)
			for _, r := range got.records {
				if !r.Date.Equal(entryTime) {
					t.Errorf("date %v", r.Date)
				}
			}
		})
	}
}

func TestEmptyArchivesYieldNothing(t *testing.T) {
	inFolder(t, "a.zip", zipOf(t), "b.tar", tarOf(t), "c.TGZ", gzipped(t, tarOf(t)))
	extract(t, ".").want(t).wantClean(t, 0)
}

func TestTextIsNeverAContainer(t *testing.T) {
	for _, file := range [][2]string{
		{"a.zip.xml", "<a/>"},
		{"unpacked.xml.gz", "\uFEFF\n<?xml version='1.0'?><a/>"},
		{"misnamed.zip", "<a/>"},
		{"ustar.xml", "<a>" + strings.Repeat(" ", 254) + "ustar  " + strings.Repeat("0", 600) + "</a>"},
		{"zlib.txt", "x^2 + y^2"},
		{"bzip.txt", "BZh9 is a signature"},
		{"pk.txt", "PK and more"},
	} {
		extractOne(t, file[0], file[1]).want(t, "in file:"+file[0]+" "+file[1]).wantClean(t, 0)
	}
}

func TestCompressedFileIsAPlainFile(t *testing.T) {
	extractOne(t, "a.xml.GZ", gzipped(t, "<a>")+gzipped(t, "</a>")).want(t, "in file:a.xml <a></a>").wantClean(t, 0)
}

func TestHeaders(t *testing.T) {
	inFolder(t, "my dump.zip", zipOf(t, "a#1.xml", "<a/>"))
	must(t, os.Chtimes("my dump.zip", time.Time{}, time.UnixMilli(1234567)))
	headers := extract(t, "my dump.zip").want(t, "my dump.zip file:a%231.xml <a/>").records[0].Headers
	if id := headers[record.HeaderHarvestID]; !regexp.MustCompile(`^file:my%20dump.zip@\d{13}$`).MatchString(id) {
		t.Errorf("harvest id %q", id)
	}
	delete(headers, record.HeaderHarvestID)
	if want := map[string]string{
		record.HeaderRecordSrc:   "file:my%20dump.zip#a%231.xml",
		record.HeaderHarvestSrc:  "file:my%20dump.zip",
		record.HeaderHarvestDate: "1234567",
	}; !maps.Equal(headers, want) {
		t.Errorf("got %v, want %v", headers, want)
	}
}

func TestIDs(t *testing.T) {
	for name, id := range map[string]string{
		"a b#c%20.xml":       "a%20b%23c%2520.xml",
		"./x//./y.xml":       "x/y.xml",
		"Größe/日本語.xml":      "Größe/日本語.xml",
		"M\x81ller.xml":      "Müller.xml",
		`win\path.xml`:       "win/path.xml",
		"a+b&c=d?e;[1]~.xml": "a+b&c=d?e;[1]~.xml",
		"/abs/[1].xml":       "/abs/%5B1%5D.xml",
		"<\"{|}^`>\t\u00a0":  "%3C%22%7B%7C%7D%5E%60%3E%09%C2%A0",
	} {
		extractOne(t, "d.zip", zipOf(t, name, "x")).want(t, "d.zip file:"+id+" x")
	}
	extractOne(t, "d.tar", tarOf(t, "M\xfcller.xml", "x")).want(t, "d.tar file:M%FCller.xml x")
}

// rawZip has no data descriptors and no extra fields but those given, as a zip
// from a tool that can seek.
func rawZip(t *testing.T, header zip.FileHeader, names ...string) string {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for _, name := range names {
		h, body := header, "<"+name+"/>"
		h.Name, h.CRC32 = name, crc32.ChecksumIEEE([]byte(body))
		h.UncompressedSize64 = uint64(len(body))
		if h.Method == 12 {
			body = compressed(t, archives.Bz2{}, body)
		}
		h.CompressedSize64 = uint64(len(body))
		content, err := w.CreateRaw(&h)
		must(t, err)
		_, err = io.WriteString(content, body)
		must(t, err)
	}
	must(t, w.Close())
	return buffer.String()
}

func TestZipDatesIgnoreTheLocalZone(t *testing.T) {
	local := time.Local
	time.Local = time.FixedZone("far", 9*3600)
	t.Cleanup(func() { time.Local = local })

	content := []byte(rawZip(t, zip.FileHeader{}, "a"))
	copy(content[bytes.Index(content, []byte("PK\x01\x02"))+12:], "\xc4\x28\x64\x50")
	if got := extractOne(t, "d.zip", string(content)).records[0].Date; !got.Equal(entryTime) {
		t.Errorf("DOS time: got %v, want %v", got, entryTime)
	}
	ntfs := "\x0a\x00\x20\x00\x00\x00\x00\x00\x01\x00\x18\x00\x80\x16\xd7\xd5\xde\xb1\x9d\x01" + strings.Repeat("\x00", 16)
	got := extractOne(t, "d.zip", rawZip(t, zip.FileHeader{Extra: []byte(ntfs)}, "a")).records[0].Date
	if !got.Equal(time.Unix(1, 0)) {
		t.Errorf("NTFS time: got %v", got)
	}
}

func TestZipMethods(t *testing.T) {
	extractOne(t, "d.zip", rawZip(t, zip.FileHeader{Method: 12}, "a", "b")).
		want(t, "d.zip file:a <a/>", "d.zip file:b <b/>").wantClean(t, 0)
	extractOne(t, "d.zip", rawZip(t, zip.FileHeader{Method: 9}, "a")).want(t).wantError(t, "entry a: zip method 9")
	extractOne(t, "d.zip", rawZip(t, zip.FileHeader{Flags: 1}, "a")).want(t).wantError(t, "entry a: it is encrypted")
}

func TestJunkIsSkippedAndCounted(t *testing.T) {
	entries := []string{
		"sub/", "", "__MACOSX/sub/a.xml", "x", "sub/._a.xml", "x", ".DS_Store", "x", "sub/Thumbs.db", "x",
		"a.xml.MD5", "x", "a.sha256sum", "x", "SHA1SUMS", "x", "md5sums.txt", "x", ".git/config", "x",
		"md5.xml", "<a/>",
	}
	extractOne(t, "d.zip", zipOf(t, entries...)).want(t, "d.zip file:md5.xml <a/>").wantClean(t, 10)
	extractOne(t, "d.tar", tarOf(t, entries...)).want(t, "d.tar file:md5.xml <a/>").wantClean(t, 10)
}

func TestLinksInTar(t *testing.T) {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	must(t, w.WriteHeader(&tar.Header{Name: "soft", Typeflag: tar.TypeSymlink, Linkname: "a"}))
	must(t, w.WriteHeader(&tar.Header{Name: "hard", Typeflag: tar.TypeLink, Linkname: "a"}))
	must(t, w.Close())
	extractOne(t, "d.tar", buffer.String()).want(t).wantReject(t, "file:hard", "", "hard link to a")
}

func TestMoreEntriesThanAZipCanCount(t *testing.T) {
	var entries []string
	for i := range 66_000 {
		entries = append(entries, fmt.Sprint(i), "x")
	}
	got := extractOne(t, "d.zip", zipWith(t, zip.Store, entries...))
	if got.wantClean(t, 0); len(got.records) != 66_000 || got.records[65_999].ID != "file:65999" {
		t.Errorf("%d records", len(got.records))
	}
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return "<" + string(data)
}

func TestArchivesInArchives(t *testing.T) {
	inner := gzipped(t, tarOf(t, "a.xml", "<1/>", "z.zip", zipOf(t, "a.xml", "<2/>"), "b.xml.gz", gzipped(t, "<3/>")))
	extractOne(t, "d.zip", zipOf(t, "in.tgz", inner, "a.xml", "<4/>")).want(t,
		"d.zip file:in.tgz/a.xml <1/>", "d.zip file:in.tgz/z.zip/a.xml <2/>", "d.zip file:in.tgz/b.xml <3/>",
		"d.zip file:a.xml <4/>").wantClean(t, 0)

	large := noise(5 << 20)
	got := extractOne(t, "d.tar", tarOf(t, "z.zip", zipWith(t, zip.Store, "a", large)))
	if got.wantClean(t, 0); len(got.records) != 1 || string(got.records[0].Body) != large {
		t.Error("a zip too large for memory was not read whole")
	}
}

func TestNestingLimit(t *testing.T) {
	content := "<a/>"
	for range 8 {
		content = zipOf(t, "z", content)
	}
	extractOne(t, "d.zip", content).want(t, "d.zip file:z/z/z/z/z/z/z/z <a/>").wantClean(t, 0)
	extractOne(t, "d.zip", zipOf(t, "z", content, "b", "<b/>")).want(t, "d.zip file:b <b/>").wantError(t, "limit of 8")
}

func TestExpansionLimit(t *testing.T) {
	padding := strings.Repeat(compressed(t, archives.Zstd{}, string(make([]byte, 8<<20))), 1000)
	content := compressed(t, archives.Zstd{}, compressed(t, archives.Zstd{}, tarOf(t, "a", "<a/>"))+padding)
	extractOne(t, "d", content).want(t, "d file:a <a/>").wantError(t, "expands past the limit of 1 GiB")
}

func TestBodyLimit(t *testing.T) {
	huge := string(make([]byte, record.MaxBody+1))
	for name, content := range map[string]string{
		"d.zip": zipOf(t, "huge", huge, "b", "<b/>"),
		"d.tgz": gzipped(t, tarOf(t, "huge", huge, "b", "<b/>")),
		"d.tar": tarOf(t, "huge.gz", gzipped(t, huge), "b", "<b/>"),
	} {
		extractOne(t, name, content).want(t, name+" file:b <b/>").wantReject(t, "file:huge", "", "limit of 64 MiB")
	}
}

func TestEmptyFileIsRejected(t *testing.T) {
	extractOne(t, "a.xml", "").want(t).wantReject(t, "file:a.xml", "", "empty")
}
