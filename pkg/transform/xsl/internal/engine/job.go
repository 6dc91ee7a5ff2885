package engine

/*
#include <stdlib.h>
#include "bridge.h"
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

// After its first lines, a report from libxslt only lists consequences.
const maxCauseLines = 4

// libxml2's own limits on a document.
const (
	maxDepth  = 256
	maxTextMB = 10
)

var initLibraries = sync.OnceFunc(func() { C.bridge_init() })

// job holds its goroutine on one thread, by which the bridge's hooks know it.
type job struct{ c *C.job }

func beginJob() job {
	initLibraries()
	runtime.LockOSThread()
	return job{C.job_begin()}
}

func (j job) end() {
	C.job_end(j.c)
	runtime.UnlockOSThread()
}

func (j job) failed() bool { return j.c.failed != 0 }

func (j job) setParam(name, value string) {
	cName, cValue := C.CString(name), C.CString(value)
	defer C.free(unsafe.Pointer(cName))
	defer C.free(unsafe.Pointer(cValue))
	C.job_set_param(j.c, cName, cValue)
}

func (j job) apply(ctx context.Context, doc uintptr) {
	stopped := make(chan struct{})
	cancelStop := context.AfterFunc(ctx, func() {
		C.job_stop(j.c)
		close(stopped)
	})
	C.job_apply(j.c, C.uintptr_t(doc))
	if !cancelStop() {
		<-stopped // job_stop must not meet freed memory
	}
}

func (j job) result(ctx context.Context) (Result, error) {
	result := Result{Messages: j.texts(C.NOTE_MESSAGE)}
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	if j.failed() {
		// Only xsl:message stops a run without an error of its own.
		if j.c.last != nil && j.c.last.kind == C.NOTE_MESSAGE {
			last := len(result.Messages) - 1
			return Result{Messages: result.Messages[:last]}, fmt.Errorf("terminated by xsl:message: %s", result.Messages[last])
		}
		return result, j.runError()
	}
	for n := j.c.first; n != nil; n = n.next {
		switch n.kind {
		case C.NOTE_PRINCIPAL:
			result.Principal = content(n)
		case C.NOTE_DOCUMENT:
			href := C.GoString((*C.char)(unsafe.Pointer(n.href)))
			result.Documents = append(result.Documents, Document{Href: href, Body: content(n)})
		}
	}
	return result, nil
}

// parseError names the limits, which libxml2 reports in its own terms.
func (j job) parseError() error {
	cause := j.cause()
	place, _, _ := strings.Cut(cause, ":")
	switch {
	case strings.Contains(cause, "Excessive depth"):
		return fmt.Errorf("%s: elements nest past the depth limit of %d", place, maxDepth)
	case strings.Contains(cause, "huge text node"):
		return fmt.Errorf("%s: a text is longer than the limit of %d MB", place, maxTextMB)
	case strings.Contains(cause, "entity reference loop"):
		return fmt.Errorf("%s: an entity refers to itself, or passes the limit on expansion", place)
	case strings.HasPrefix(cause, "line "):
		return fmt.Errorf("not well-formed XML: %s", cause)
	default:
		return errors.New(cause)
	}
}

// runError replaces libxslt's advice on recursion, which names xsltproc's flags.
func (j job) runError() error {
	cause := j.cause()
	if place, _, found := strings.Cut(cause, "A potential infinite template recursion"); found {
		return fmt.Errorf("%srecursion passed the limit of %d levels or %d variables",
			place, j.c.transform.maxTemplateDepth, j.c.transform.maxTemplateVars)
	}
	return errors.New(cause)
}

// cause returns the start of the libraries' report, on one line.
func (j job) cause() string {
	report := strings.ToValidUTF8(strings.Join(j.texts(C.NOTE_ERROR), ""), "")
	lines := strings.Split(strings.TrimSpace(report), "\n")
	return strings.Join(lines[:min(len(lines), maxCauseLines)], "; ")
}

func (j job) texts(kind C.note_kind) []string {
	var texts []string
	for n := j.c.first; n != nil; n = n.next {
		if n.kind == kind {
			texts = append(texts, string(content(n)))
		}
	}
	return texts
}

func content(n *C.note) []byte {
	return C.GoBytes(unsafe.Pointer(C.xmlBufferContent(n.text)), C.xmlBufferLength(n.text))
}
