package esclient

import (
	"encoding/json"
	"errors"

	"harvest/pkg/internal/remote"
)

// ErrNoIndex says that the index is missing.
var ErrNoIndex = errors.New("there is no such index")

// ErrNoPath says that the address has a path which will never work.
var ErrNoPath = errors.New("the server does not know the path")

// Problem is an error as the server describes it.
type Problem struct {
	Type     string   `json:"type"`
	Reason   string   `json:"reason"`
	CausedBy *Problem `json:"caused_by"`
	Header   struct {
		Processor any `json:"processor_type"`
	} `json:"header"`
}

func (p *Problem) String() string {
	if p == nil {
		return "no cause given"
	}
	text := p.Type + ": " + p.Reason
	if p.CausedBy != nil {
		text += "; caused by " + p.CausedBy.String()
	}
	return text
}

// IsFromProcessor reports whether a step of an ingest pipeline failed on the document.
func (p *Problem) IsFromProcessor() bool {
	return p.Header.Processor != nil || p.Type == "fail_processor_exception"
}

// ProblemOf returns the error in a reply. Its Type is empty if there is none.
func ProblemOf(reply *remote.Reply) *Problem {
	var failure struct{ Error Problem }
	if json.Unmarshal(reply.Body, &failure) != nil {
		return new(Problem)
	}
	return &failure.Error
}

// IsNoIndex reports whether the reply says that the index is missing.
func IsNoIndex(reply *remote.Reply) bool { return ProblemOf(reply).Type == "index_not_found_exception" }
