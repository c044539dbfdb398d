//go:build unix

package site

import "runtime"

func defaultSystemDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/tmpolicy"
	}
	return "/etc/tmpolicy"
}

func systemOwnerCheck() func(string) (bool, error) { return nil }
