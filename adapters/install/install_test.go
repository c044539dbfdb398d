package install_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

var client = install.Client{"/opt/it's here/tmpolicy-hook"}

// site is a host in an empty project, with an empty home.
type site struct {
	install.Host
	t         *testing.T
	dir, file string
}

func newSite(t *testing.T, name string) site {
	t.Helper()
	for _, variable := range []string{"XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "COPILOT_HOME", "CODEX_HOME"} {
		t.Setenv(variable, "")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	adapter, err := adapters.For(name)
	s := site{Host: adapter.Install, t: t, dir: t.TempDir()}
	s.must(err)
	s.file, err = s.File(install.Project, s.dir)
	s.must(err)
	return s
}

func (s site) must(err error) {
	s.t.Helper()
	require.NoError(s.t, err)
}

func (s site) write(text string) {
	s.must(os.MkdirAll(filepath.Dir(s.file), 0o700))
	s.must(os.WriteFile(s.file, []byte(text), 0o600))
}

// apply returns the file's text afterwards.
func (s site) apply(change install.Change, err error) string {
	s.t.Helper()
	s.must(err)
	s.must(change.Apply())
	text, _ := os.ReadFile(change.File)
	return string(text)
}

func (s site) install() string   { return s.apply(s.Install(install.Project, s.dir, client)) }
func (s site) uninstall() string { return s.apply(s.Uninstall(install.Project, s.dir)) }

func TestUninstallGivesBackTheSameBytes(t *testing.T) {
	const theirs = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "other hook claude-code PreToolUse"}]}`
	for name, text := range map[string]string{
		"one line":        `{"z":1e3,"a":"\u00e9"}`,
		"tabs":            "{\n\t\"z\": 1,\n\t\"a\": [1,  2]\n}\n",
		"comments":        "// top\n{\n  /* why */ \"a\": 1 // so  \n  // end\n}\n// tail\n",
		"only a comment":  "{ // nothing yet\n}\n",
		"trailing commas": "{\n  \"hooks\": {\n    \"Stop\": [\n      " + theirs + ", // mine\n    ],\n  },\n}",
		"windows":         "\ufeff{\r\n    \"a\": 1 // note\r\n}\r\n",
		"their hooks":     "{\n  \"hooks\": {\n    \"PreToolUse\": [" + theirs + "],\n    \"Odd\": 7\n  },\n  \"model\": \"x\"\n}\n",
		"repeated key":    "{\n  \"hooks\": 1,\n  \"hooks\": {\"Stop\": [" + theirs + "]}\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "claude-code")
			s.write(text)

			installed := s.install()

			before, _ := hujson.Parse([]byte(strings.TrimPrefix(text, "\ufeff")))
			after, err := hujson.Parse([]byte(strings.TrimPrefix(installed, "\ufeff")))
			s.must(err)
			if before.IsStandard() && !after.IsStandard() || strings.Count(installed, "tmpolicy-hook") != 15 {
				t.Errorf("installed as\n%s", installed)
			}
			if strings.Contains(text, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
				t.Errorf("mixed line ends: %q", installed)
			}
			if again := s.install(); again != installed {
				t.Errorf("a second install gave\n%s", again)
			}
			if left := s.uninstall(); left != text {
				t.Errorf("uninstall left\n%q, want\n%q", left, text)
			}
		})
	}
}

func TestEveryHostInstallsAndLeavesNoTrace(t *testing.T) {
	for _, name := range dialect.Names() {
		for _, scope := range []install.Scope{install.Project, install.User} {
			t.Run(name+"/"+string(scope), func(t *testing.T) {
				s := newSite(t, name)
				s.apply(s.Install(scope, s.dir, install.Client{"/old/tmpolicy", "hook"}))
				if text := s.apply(s.Install(scope, s.dir, client)); strings.Contains(text, "/old/") {
					t.Errorf("the old client stayed:\n%s", text)
				}

				file, _ := s.File(scope, s.dir)
				found, err := s.Installed(s.dir)
				if want := []install.Wiring{{Scope: scope, File: file, Client: client, Current: true}}; err != nil || !reflect.DeepEqual(found, want) {
					t.Errorf("found %v (%v), want %v", found, err, want)
				}

				s.apply(s.Uninstall(scope, s.dir))
				if left, err := os.ReadDir(s.dir); err != nil || len(left) > 0 {
					t.Errorf("the project holds %v (%v)", left, err)
				}
				if _, err := os.Stat(file); err == nil {
					t.Errorf("%s is still there", file)
				}
			})
		}
	}
}

func TestHandlerThatTheUserPutBesideOursStays(t *testing.T) {
	s := newSite(t, "codex")
	s.write(`{"hooks":{"Stop":[{"hooks":[{"command":"tmpolicy hook codex Stop"},{"command":"say done"}]}]}}`)

	if left, want := s.uninstall(), `{"hooks":{"Stop":[{"hooks":[{"command":"say done"}]}]}}`; left != want {
		t.Errorf("uninstall left %s, want %s", left, want)
	}
}

func TestFileThatCannotBeEditedIsRefused(t *testing.T) {
	for _, test := range []struct{ host, text, want string }{
		{"claude-code", "{\n  \"a\": 1\n  \"b\": 2\n}", `line 3, column 3: invalid character '"' after object value (expecting ',' or '}')`},
		{"claude-code", "\n[]", "line 2: the settings must be an object"},
		{"codex", "{\n\"hooks\": []}", `line 2: "hooks" must be an object`},
		{"codex", "{\"hooks\": {\n\n\"Stop\": {}}}", `line 3: "Stop" must be an array`},
		{"opencode", "export default {}", "this is not a file that tmpolicy wrote; move it away"},
		{"copilot", `{"version": 1}`, "this is not a file that tmpolicy wrote; move it away"},
	} {
		s := newSite(t, test.host)
		s.write(test.text)
		if _, err := s.Install(install.Project, s.dir, client); err == nil || err.Error() != s.file+": "+test.want {
			t.Errorf("%q: got %v, want %s", test.text, err, test.want)
		}
	}
}

func TestLinkAndModeAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and modes")
	}
	s := newSite(t, "claude-code")
	target := filepath.Join(t.TempDir(), "dotfile.json")
	s.write("{}\n")
	s.must(os.Chmod(s.file, 0o640))
	s.must(os.Rename(s.file, target))
	s.must(os.Symlink(target, s.file))

	for _, step := range []func() string{s.install, s.uninstall} {
		text := step()
		link, err := os.Lstat(s.file)
		s.must(err)
		file, err := os.Stat(target)
		s.must(err)
		if link.Mode().Type() != fs.ModeSymlink || file.Mode() != 0o640 || file.Size() != int64(len(text)) {
			t.Errorf("the link is %v, and its target %v with %d bytes", link.Mode(), file.Mode(), file.Size())
		}
	}
}

func TestGateCommandSurvivesOddPathsAndBlocksWhenMissing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	s := newSite(t, "codex")
	program := filepath.Join(t.TempDir(), `a b'"$(false)é`, "tmpolicy-hook")
	settings, err := s.Settings(install.Client{program})
	s.must(err)
	line := gjson.GetBytes(settings, "hooks.PreToolUse.0.hooks.0.command").Str

	missing := exec.Command("sh", "-c", line)
	if _ = missing.Run(); missing.ProcessState.ExitCode() != 2 {
		t.Errorf("%s exited with %d, want 2", line, missing.ProcessState.ExitCode())
	}
	s.must(os.Mkdir(filepath.Dir(program), 0o700))
	s.must(os.WriteFile(program, []byte("#!/bin/sh\necho \"$*\"\n"), 0o700))
	if output, err := exec.Command("sh", "-c", line).Output(); err != nil || string(output) != "codex PreToolUse\n" {
		t.Errorf("%s printed %q (%v)", line, output, err)
	}
}
