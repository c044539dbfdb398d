package client

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps the daemon off the hook's console, which the host may close.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
