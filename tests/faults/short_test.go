//go:build linux && !soak

package faults

const kills, soakEvents = 8, 6_000
