//go:build linux

package hosts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Notes is the text of notes.txt, the one file in a new workspace.
const Notes = "hello from the notes"

const (
	dummyKey       = "dummy"
	maxSpawnDepth  = 5
	defaultTimeout = 90 * time.Second
)

// Options says what a sandbox's host is set up with.
type Options struct {
	// Agents names the custom agents to define. Each can be spawned and, on most hosts, lead.
	Agents []string
	// MCP adds the demo server. Only OpenCode has a choice of mode.
	MCP MCPMode
	// Env holds further variables, as NAME=value. They override the sandbox's own.
	Env []string
}

// Sandbox is one host with a home and a workspace of its own. Its methods fail the test on any error.
type Sandbox struct {
	Host      Host
	Home      string
	Workspace string // a git repository
	// Env is the whole environment of every command. Of two entries for a name, the later counts.
	Env []string
	// Prefix goes before the host's command line, as in {"tmpolicy", "run", "--"}.
	Prefix []string
	// Timeout limits each command.
	Timeout time.Duration

	tb       testing.TB
	options  Options
	modelURL string
	root     string
	cache    string
	path     []string
}

// New sets up a host to talk to the model server, or a proxy, whose root is modelURL.
// The host trusts the workspace, and so runs any hooks that a test puts there.
func New(tb testing.TB, host Host, modelURL string, options Options) *Sandbox {
	tb.Helper()
	s := &Sandbox{Host: host, Timeout: defaultTimeout, tb: tb, options: options, modelURL: modelURL}
	s.must(checkIsolation())
	s.makeFolders()
	s.Env = []string{
		"PATH=" + strings.Join(s.path, ":"),
		"HOME=" + s.Home,
		"PWD=" + s.Workspace,
		"TMPDIR=" + filepath.Join(s.root, "tmp"),
		"SHELL=/bin/bash",
		"DO_NOT_TRACK=1",
		"GIT_CONFIG_NOSYSTEM=1",
	}
	host.driver.configure(s)
	s.Env = append(s.Env, options.Env...)

	s.WriteFile("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	s.WriteFile("notes.txt", Notes+"\n")
	s.MustExec("sh", "-c", "git init -q -b main && git add . && git commit -q -m 'Add notes'")
	return s
}

func (s *Sandbox) makeFolders() {
	var err error
	s.cache, err = os.UserCacheDir()
	s.must(err)
	// TempDir's long names would leave no room for a Unix socket's path under the home.
	s.root, err = os.MkdirTemp("", "box")
	s.must(err)
	s.tb.Cleanup(func() { _ = os.RemoveAll(s.root) })

	bin := filepath.Join(s.root, "bin")
	s.Home, s.Workspace = filepath.Join(s.root, "home"), filepath.Join(s.root, "workspace")
	for _, dir := range []string{bin, s.Home, s.Workspace, filepath.Join(s.root, "tmp")} {
		s.must(os.Mkdir(dir, 0o700))
	}
	s.path = []string{bin, os.Getenv(binVariable), "/usr/bin", "/bin"}
	s.must(os.Symlink(s.Host.release.file(s.cache, s.Host.release.binary), filepath.Join(bin, s.Host.Command)))
	// OpenCode downloads ripgrep when it finds none, and Codex ships one.
	s.must(os.Symlink(codexRelease.file(s.cache, codexVendor+"codex-path/rg"), filepath.Join(bin, "rg")))
}

// Path makes a path absolute: "~/" is the sandbox's home, and a relative path is in its workspace.
func (s *Sandbox) Path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(s.Home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Workspace, path)
}

// WriteFile writes a file, and any folders above it, at a [Sandbox.Path].
func (s *Sandbox) WriteFile(path, text string) {
	s.tb.Helper()
	s.must(os.MkdirAll(filepath.Dir(s.Path(path)), 0o700))
	s.must(os.WriteFile(s.Path(path), []byte(text), 0o600))
}

// ReadFile returns the text at a [Sandbox.Path], and whether there is such a file.
func (s *Sandbox) ReadFile(path string) (string, bool) {
	s.tb.Helper()
	data, err := os.ReadFile(s.Path(path))
	if os.IsNotExist(err) {
		return "", false
	}
	s.must(err)
	return string(data), true
}

// Instructions returns the system text of a custom agent, by which a test can tell that it is in use.
func Instructions(agent string) string {
	return "You are the custom agent named " + agent + "."
}

func description(agent string) string {
	return "Does the work of a " + agent
}

// agentMarkdown defines an agent in the form that Claude Code and Copilot share.
func agentMarkdown(agent string) string {
	return "---\nname: " + agent + "\ndescription: " + description(agent) + "\n---\n" + Instructions(agent) + "\n"
}

func (s *Sandbox) toJSON(value any) string {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	s.must(err)
	return string(data)
}

func (s *Sandbox) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
