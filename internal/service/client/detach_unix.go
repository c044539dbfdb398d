//go:build unix

package client

import "syscall"

// detached keeps the daemon out of the hook's process group, which the host may kill.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}
