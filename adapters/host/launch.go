package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Launcher is how `tmpolicy run` wires a host up: through flags, variables and temporary files alone.
type Launcher struct {
	// Command is the host's program, as users type it.
	Command string
	// Upstream returns where the host would send its requests or, in its place, why the proxy cannot
	// come between. It is nil for a host that needs no proxy.
	Upstream func(*Run) (url, whyNot string, err error)
	Wire     func(*Run) error
}

// Run is a host that is about to start.
type Run struct {
	Program string
	Args    Args
	// Env is added to the user's.
	Env []string
	// UserDir holds the host's own settings. TempDir is private, and lasts as long as the run.
	Workspace, UserDir, TempDir string
	// Hooks is the text that wires them up, or nil when the host has them already.
	Hooks []byte
	// Proxy is nil when there is none.
	Proxy *Endpoint
	// Tell is given what the user should know before the host starts.
	Tell func(string)
}

// These carry an Endpoint's secret, for a host whose URL others could read.
const (
	SecretHeader = "X-Tmpolicy-Secret"
	// ProjectHeader is for a host that sends no header of our choosing. The secret goes before the real value.
	ProjectHeader = "OpenAI-Project"
)

// Endpoint is where one run's proxy listens.
type Endpoint struct {
	Origin string
	// Secret keeps other users out. It starts each request's path, or is in a header.
	Secret string
}

// URL stands in for the upstream's.
func (e *Endpoint) URL() string { return e.Origin + "/" + e.Secret }

// Setenv sets a variable for the host.
func (r *Run) Setenv(name, value string) {
	r.Env = append(r.Env, name+"="+value)
}

// Write makes a temporary file, and returns its path.
func (r *Run) Write(name string, text []byte) (string, error) {
	path := filepath.Join(r.TempDir, name)
	return path, os.WriteFile(path, text, 0o600)
}

// ReadSettings returns nil for a file that does not exist.
func ReadSettings(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}
