// Package hookline runs the gate commands that `install` writes under real shells. Its tests have the
// build tag oracles, and need pwsh on PATH.
package hookline
