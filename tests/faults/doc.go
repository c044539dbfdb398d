// Package faults holds the tests that kill, starve and damage the built daemon, on Linux.
// Under the build tag soak they run at full length.
package faults
