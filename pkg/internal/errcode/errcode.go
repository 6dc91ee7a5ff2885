// Package errcode is how the value libraries beneath XPath and XSLT report a
// failure that the specifications give a code to.
package errcode

import (
	"errors"
	"fmt"
)

// Error is a failure with a standard code.
type Error struct {
	Code    string // local name in the standard error namespace, such as FORX0002
	Message string
}

// New returns an [*Error] with a formatted message.
func New(code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Of returns the code of err, or "" if it has none.
func Of(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}
