// Package million measures the time and memory that the binaries take for a
// million records.
package million
