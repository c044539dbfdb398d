//go:build linux && soak

package faults

const kills, soakEvents = 200, 1_000_000
