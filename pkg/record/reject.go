package record

import (
	"maps"
	"slices"
	"strings"
)

// The headers that a record gains when it is rejected.
const (
	HeaderException      = "rmap.harvest.exception"
	HeaderExceptionStage = "rmap.harvest.exception.stage"
	HeaderExceptionQueue = "rmap.harvest.exception.queue"
)

// Rejected returns a copy of r for an error queue, with the cause, the stage
// and the queue that r came from. Header text past the limits is cut, since no
// broker could carry it; the body is kept.
func (r *Record) Rejected(cause error, stage, queue string) *Record {
	reject := *r
	reject.ID = clip(r.ID, MaxHeaderValue)
	reject.Origin = clip(r.Origin, MaxHeaderValue)
	reject.Source = clip(r.Source, MaxHeaderValue)
	reject.ContentType = clip(r.ContentType, MaxHeaderValue)
	if len(r.Part) > MaxHeaderValue {
		reject.Part = ""
	}
	reject.Headers = make(map[string]string, len(r.Headers)+3)
	names := slices.Sorted(maps.Keys(r.Headers))
	for _, name := range names[:min(len(names), MaxHeaderCount)] {
		if name != "" && name != headerUnreadable {
			reject.Headers[clip(name, MaxHeaderName)] = clip(r.Headers[name], MaxHeaderValue)
		}
	}
	reject.Headers[HeaderException] = clip(cause.Error(), MaxHeaderValue)
	reject.Headers[HeaderExceptionStage] = stage
	if queue != "" {
		reject.Headers[HeaderExceptionQueue] = queue
	}
	return &reject
}

// ClearRejection removes what Rejected added.
func (r *Record) ClearRejection() {
	if _, rejected := r.Headers[HeaderException]; !rejected {
		return
	}
	r.Headers = maps.Clone(r.Headers)
	delete(r.Headers, HeaderException)
	delete(r.Headers, HeaderExceptionStage)
	delete(r.Headers, HeaderExceptionQueue)
}

// clip makes text something that checkText accepts.
func clip(text string, limit int) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}
