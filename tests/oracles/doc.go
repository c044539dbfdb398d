// Package oracles holds package actions to the real thing: bash under strace, and PowerShell's own parser.
// Its tests need the build tag "oracles", and fail when a program that they need is missing.
package oracles
