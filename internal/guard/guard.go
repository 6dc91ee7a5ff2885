// Package guard keeps a panic in a stage's code from ending the process.
package guard

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// ErrPanic is wrapped by the error that Call makes of a panic.
var ErrPanic = errors.New("the stage panicked")

// Call returns what call returns, or its panic as an error with the stack.
func Call[T any](call func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, cause, debug.Stack())
		}
	}()
	return call()
}
