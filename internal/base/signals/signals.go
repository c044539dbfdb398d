// Package signals finds out who is working, and where. It reads files, and runs no program.
package signals

import (
	"cmp"
	"os"
	"os/user"
	"runtime"
	"sync"
)

// Signals is input.signals.
type Signals struct {
	User    string `json:"user,omitempty"`
	Machine string `json:"machine,omitempty"`
	OS      string `json:"os,omitempty"`
	Home    string `json:"home,omitempty"`
	Git     Git    `json:"git,omitzero"`
	// Labels is a JSON object that stands in for an organisation's labels in a test. No client can send it.
	Labels string `json:"-"`
}

// The user's name comes from the system's records where it has one, since anyone can set a variable.
var thisMachine = sync.OnceValue(func() Signals {
	found := Signals{OS: runtime.GOOS}
	found.Machine, _ = os.Hostname() // what cannot be found is left out
	found.Home, _ = os.UserHomeDir()
	if current, err := user.Current(); err == nil {
		found.User = current.Username
	}
	return found
})

// Of returns the signals of a folder on this machine. Without a home, that is this process's.
func Of(workspace, home string) Signals {
	found := thisMachine()
	found.Home, found.Git = cmp.Or(home, found.Home), gitOf(workspace)
	return found
}
