//go:build !linux

package testenv

import "syscall"

// Only Linux has a parent-death signal.
func dieWithParent(*syscall.SysProcAttr) {}

// PostgreSQL's workers exit by themselves once they miss their parent.
func children(int) []int { return nil }
