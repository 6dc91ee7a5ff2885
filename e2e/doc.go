// Package e2e tests Harvest through its binaries, against real services.
package e2e
