package cli_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

var (
	promptLine  = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	exitComment = regexp.MustCompile(`# exits (\d+)$`)
)

// reader is someone who does what a page says, with a POSIX shell, a home and a daemon of their
// own, in an empty folder with a copy of examples/.
type reader struct {
	t       *testing.T
	shell   *interp.Runner
	outside *outside
	// printed holds what each command printed.
	printed []string
}

// newReader has a stand-in for Claude Code only on a page that runs it, since `doctor` fails for a host that is not governed.
func newReader(t *testing.T, page string) *reader {
	path := []string{bin}
	if strings.Contains(page, "$ tmpolicy run ") {
		path = append(path, filepath.Join(repo, "tests/cli/testdata/bin"))
	}
	scratch, err := os.MkdirTemp("", "") // short enough to hold a socket
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(scratch) })
	work := filepath.Join(scratch, "project")
	require.NoError(t, os.CopyFS(filepath.Join(work, "examples"), os.DirFS(filepath.Join(repo, "examples"))))
	r := &reader{t: t, outside: newOutside(t, work)}
	env := append(r.outside.variables(),
		"PATH="+strings.Join(append(path, os.Getenv("PATH")), string(os.PathListSeparator)),
		"HOME="+scratch,
		"TMPOLICY_HOME="+filepath.Join(scratch, ".local/state/tmpolicy"),
	)
	t.Cleanup(func() {
		stop := exec.Command(filepath.Join(bin, "tmpolicy"), "stop")
		stop.Env = env
		_ = stop.Run()
	})
	r.shell, err = interp.New(interp.Dir(work), interp.Env(expand.ListEnviron(env...)), interp.CallHandler(sudo))
	require.NoError(t, err)
	return r
}

func (r *reader) save(b block) {
	if !filepath.IsLocal(b.title) {
		r.t.Fatalf("%s: the title %q leads out of the folder", b.place(0), b.title)
	}
	if strings.HasPrefix(b.title, "examples/") {
		if text, err := os.ReadFile(filepath.Join(repo, b.title)); err != nil || strings.ReplaceAll(string(text), "\r\n", "\n") != b.body {
			r.t.Errorf("%s: the block is not the text of %s (read error: %v)", b.place(0), b.title, err)
		}
		return
	}
	name := filepath.Join(r.shell.Dir, b.title)
	require.NoError(r.t, cmp.Or(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(b.body), 0o666)))
}

func (r *reader) follow(b block) {
	outputs := promptLine.Split(b.body, -1)
	if outputs[0] != "" {
		r.t.Fatalf(`%s: a console block starts with "$ "`, b.place(0))
	}
	for i, at := range promptLine.FindAllStringSubmatchIndex(b.body, -1) {
		if place, command := b.place(at[0]), b.body[at[2]:at[3]]; r.hasToolsFor(place, command) {
			r.run(place, command, outputs[i+1])
		}
	}
}

func (r *reader) hasToolsFor(place, command string) bool {
	tool, _, _ := strings.Cut(command, " ")
	if strings.HasPrefix(command, "tmpolicy run ") {
		tool = "curl" // for the scripted host
	}
	switch _, err := exec.LookPath(tool); {
	case err != nil && tool == "opa":
		r.t.Logf("%s: skipped, since opa is not on PATH; `make test` puts it there", place)
		return false
	case err != nil && (tool == "curl" || tool == "openssl"):
		r.t.Skipf("%s: the rest of this page needs %s, which is not on PATH", place, tool)
	}
	return true
}

func (r *reader) run(place, command, want string) {
	program, err := syntax.NewParser().Parse(strings.NewReader(command), place)
	require.NoError(r.t, err)
	wantEnding := "success"
	if status := exitComment.FindStringSubmatch(command); status != nil {
		wantEnding = "exit status " + status[1]
	}
	look := func() (got, ending string) {
		read := r.newScreen(r.shell)
		ending = endingOf(r.shell.Run(r.t.Context(), program))
		return read(), ending
	}
	// What doctor reports, such as a first bundle, may be on its way still.
	mayBeLate := command == "tmpolicy doctor"
	if strings.HasSuffix(command, "# until Ctrl-C") {
		look, wantEnding, mayBeLate = r.start(program), "no end", true
	}
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got, ending := look()
		if ending == wantEnding && printsAs(got, want) {
			r.printed = append(r.printed, got)
			return
		}
		if !mayBeLate || time.Now().After(deadline) {
			r.t.Fatalf("%s: $ %s\n--- got, with %s:\n%s--- want, with %s:\n%s", place, command, ending, got, wantEnding, want)
		}
	}
}

// start runs a program as if in another terminal, and interrupts it when the test ends.
func (r *reader) start(program *syntax.File) (look func() (got, ending string)) {
	other := r.shell.Subshell()
	read := r.newScreen(other)
	running, end := context.WithCancelCause(context.Background())
	go func() { end(other.Run(r.t.Context(), program)) }()
	r.t.Cleanup(func() { <-running.Done() })
	return func() (string, string) {
		if running.Err() != nil {
			return read(), "an early end: " + context.Cause(running).Error()
		}
		return read(), "no end"
	}
}

// newScreen gives a shell a file to print to, which unlike a buffer takes the writes of a whole pipeline at once.
func (r *reader) newScreen(shell *interp.Runner) (read func() string) {
	screen, err := os.OpenFile(filepath.Join(r.t.TempDir(), "screen"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = screen.Close() })
	require.NoError(r.t, interp.StdIO(nil, screen, screen)(shell))
	return func() string {
		text, err := os.ReadFile(screen.Name())
		require.NoError(r.t, err)
		return string(text)
	}
}

func endingOf(err error) string {
	if err != nil {
		return err.Error()
	}
	return "success"
}
