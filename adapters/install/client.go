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

// CommandLine runs one hook, in a POSIX shell.
func (c Client) CommandLine(host, hook string) (string, error) {
	words := slices.Concat(c, []string{host, hook})
	words[0] = filepath.ToSlash(words[0])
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
	return strings.Join(slices.Concat([]string{"&", "'" + powerShellQuote.ReplaceAllString(c[0], "$0$0") + "'"}, c[1:], []string{host, hook}), " ")
}

var powerShellQuote = regexp.MustCompile(`['‘’‚‛]`)

// ParseClient returns the client of a line that CommandLine wrote for a host, or else nil.
func ParseClient(line, host string) Client {
	words, err := shell.Fields(line, func(string) string { return "" })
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
