package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
)

// TimeoutSeconds leaves the client time to give its own answer, since a host lets a late call through.
const TimeoutSeconds = int(dialect.HookDeadline/time.Second) * 3

// Client is the command that answers hooks: a program, and any arguments that go before the host's name.
type Client []string

// FindClient returns tmpolicy-hook when it is beside this program or on PATH, and else this program.
func FindClient() (Client, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{filepath.Join(filepath.Dir(self), "tmpolicy-hook"), "tmpolicy-hook"} {
		if program, err := exec.LookPath(name); err == nil {
			return Client{viaPath(program)}, nil
		}
	}
	if !isOurs(self) {
		return nil, fmt.Errorf("hooks are known by their program's name, so rename %s to tmpolicy", self)
	}
	return Client{viaPath(self), "hook"}, nil
}

// viaPath prefers a link on PATH to its target, which a package manager moves at each upgrade.
func viaPath(program string) string {
	if link, err := exec.LookPath(filepath.Base(program)); err == nil && isSameFile(link, program) {
		return link
	}
	return program
}

// portable drops the program's folder when PATH leads there, since a project's settings go to other machines.
func (c Client) portable() Client {
	name := filepath.Base(c[0])
	if found, err := exec.LookPath(name); err == nil && found == c[0] {
		return append(Client{strings.TrimSuffix(name, ".exe")}, c[1:]...)
	}
	return c
}

var (
	windowsPath = regexp.MustCompile(`^([A-Za-z]:[\\/]|\\\\|//)`)
	// bareWord needs no quotes in a POSIX shell, in PowerShell or in cmd.exe.
	bareWord = regexp.MustCompile(`^[\w./:-]+$`)
)

// program has forward slashes on Windows too, where Git Bash would take a backslash for an escape.
func (c Client) program() string {
	if windowsPath.MatchString(c[0]) {
		return strings.ReplaceAll(c[0], `\`, "/")
	}
	return c[0]
}

// isOnUnix reports whether the program's path ties a line to Linux or macOS.
func (c Client) isOnUnix() bool {
	return strings.HasPrefix(c[0], "/") && !windowsPath.MatchString(c[0])
}

// needsPowerShell reports whether the program is on Windows and must be quoted, which no two shells there do alike.
func (c Client) needsPowerShell() bool {
	return windowsPath.MatchString(c[0]) && !bareWord.MatchString(c.program())
}

// CommandLine runs one hook, in a POSIX shell. A program that needs no quotes runs in any shell.
func (c Client) CommandLine(host, hook string) (string, error) {
	words := slices.Concat(c, []string{host, hook})
	words[0] = c.program()
	for i, word := range words {
		var err error
		if words[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", fmt.Errorf("%q cannot go in a hook's command: %w", word, err)
		}
	}
	return strings.Join(words, " "), nil
}

// PowerShellLine is CommandLine for PowerShell.
func (c Client) PowerShellLine(host, hook string) string {
	return strings.Join(slices.Concat([]string{"&", "'" + powerShellQuote.ReplaceAllString(c.program(), "$0$0") + "'"}, c[1:], []string{host, hook}), " ")
}

var (
	powerShellQuote   = regexp.MustCompile(`['‘’‚‛]`)
	powerShellDoubled = regexp.MustCompile(`(['‘’‚‛])['‘’‚‛]`)
	powerShellCall    = regexp.MustCompile(`^& '(.+)'( [\w -]+)$`)
	// fallback is what a gate's line, of this build or an earlier one, does when the program fails.
	fallback = regexp.MustCompile(` \|\| (exit 2|echo '[^']*')$`)
)

// ParseClient returns the client of a line that tmpolicy wrote for a host, or else nil.
func ParseClient(line, host string) Client {
	words, err := shell.Fields(fallback.ReplaceAllString(line, ""), func(string) string { return "" })
	if call := powerShellCall.FindStringSubmatch(line); call != nil {
		words, err = append([]string{powerShellDoubled.ReplaceAllString(call[1], "$1")}, strings.Fields(call[2])...), nil
	}
	if err != nil || len(words) < 3 || len(words) > 4 || !isOurs(words[0]) || words[len(words)-2] != host {
		return nil
	}
	return words[:len(words)-2]
}

func isOurs(program string) bool {
	return strings.HasPrefix(filepath.Base(program), "tmpolicy")
}

func isSameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
