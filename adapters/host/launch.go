package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tmpolicy/tmpolicy/adapters/install"
)

// Launcher is how `tmpolicy run` wires a host up: through flags, variables and temporary files alone.
type Launcher struct {
	// Command is the host's program, as users type it.
	Command string
	// Continue is the arguments that continue its last session.
	Continue string
	// Worktree lists the options that move a session into a new checkout, which has only committed files.
	Worktree []string
	// Reads reports whether the host will load installed hooks in this run.
	Reads func(*Run, install.Wiring) bool
	// Check returns an error if the run's hooks could never refuse a call. Otherwise it reports
	// whether they wait for the user's trust.
	Check func(*Run) (untrusted bool, err error)
	// Upstream is nil for a host that needs no proxy.
	Upstream func(*Run) (Upstream, error)
	Wire     func(*Run) error
}

// Upstream is where a host would send its requests, and by what way.
type Upstream struct {
	URL     string
	Network Network
	// WhyNot, if set, is why the proxy must not come between: it would not work, or it would cost a protection.
	WhyNot string
}

// Run is a host that is about to start.
type Run struct {
	Program string
	Args    Args
	// Env is added to the user's.
	Env []string
	// UserDir holds the host's own settings. TempDir is private, and lasts as long as the run.
	Workspace, UserDir, TempDir string
	// Policy is the policy folder, or "". StateDir is the daemon's.
	Policy, StateDir string
	// InWorktree says that one of Launcher.Worktree was given.
	InWorktree bool
	// Installed holds the hooks that the host will load by itself. Without any, Hooks is the text that wires them up.
	Installed []install.Wiring
	Hooks     []byte
	// Proxy is nil when there is none.
	Proxy *Endpoint

	// NeedsDaemon is set by a host whose hooks cannot start one, and EditsRequests by one that edits them with no proxy.
	NeedsDaemon, EditsRequests bool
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
	// NoProxy is the host's NO_PROXY, which keeps the secret and the user's key from a forward proxy.
	NoProxy string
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

// NoGate is the error for an option or setting under which hooks do not run.
func NoGate(what string) error {
	return fmt.Errorf("%s turns all hooks off, so no call could be refused", what)
}

// Elsewhere is the error for an option that hands the session to another process or machine.
func Elsewhere(option string) error {
	return fmt.Errorf("%s runs the session elsewhere, where the hooks of this run cannot follow", option)
}

// ReadSettings returns nil for a file that does not exist.
func ReadSettings(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}
