package cli_test

// The manual runs as a test. Each page gets an empty folder with a copy of examples/, a home and
// a daemon of its own, and one POSIX shell. Its fenced blocks are then taken in order:
//
//   - In a `console` block, a line that starts with "$ " is a command, which goes on after a
//     backslash. The lines below it are what it prints, on both streams. A line of just "..."
//     stands for any lines, and "..." within a line for any text. A command must succeed,
//     unless it ends in a comment such as "# exits 1".
//   - A block with a title, as in ```yaml title=".tmpolicy/data.yaml", is written to that file.
//     If the title is under examples/, the block must instead be that file's text.
//   - Other blocks are left alone, so use `sh` for commands that a test cannot run.

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)(?: title=\"([^\"]+)\")?[^\n]*\n(.*?)^```$")
	promptLine  = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	exitComment = regexp.MustCompile(`# exits (\d+)$`)
)

func TestDocs(t *testing.T) {
	checkout := os.DirFS(repo)
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		names, _ := fs.Glob(checkout, pattern) // the patterns are well formed
		for _, name := range names {
			text, err := fs.ReadFile(checkout, name)
			if err != nil {
				t.Fatal(err)
			}
			if page := strings.ReplaceAll(string(text), "\r\n", "\n"); strings.Contains(page, "```console") || strings.Contains(page, ` title="`) {
				t.Run(strings.TrimPrefix(name, "docs/"), func(t *testing.T) {
					t.Parallel()
					newReader(t, name).follow(page)
				})
			}
		}
	}
}

// reader is someone who does what a page says.
type reader struct {
	t      *testing.T
	page   string
	shell  *interp.Runner
	output *os.File
}

func newReader(t *testing.T, page string) *reader {
	scratch := t.TempDir()
	work := filepath.Join(scratch, "project")
	if err := os.CopyFS(filepath.Join(work, "examples"), os.DirFS(filepath.Join(repo, "examples"))); err != nil {
		t.Fatal(err)
	}
	env := []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + filepath.Join(scratch, "home"),
		"TMPOLICY_HOME=" + filepath.Join(scratch, "state"),
	}
	// A file, unlike a buffer, takes the writes of a whole pipeline at once.
	output, err := os.OpenFile(filepath.Join(scratch, "output"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stop := exec.Command(filepath.Join(bin, "tmpolicy"), "stop")
		stop.Env = env
		_, _ = stop.Run(), output.Close()
	})
	shell, err := interp.New(interp.Dir(work), interp.Env(expand.ListEnviron(env...)), interp.StdIO(nil, output, output))
	if err != nil {
		t.Fatal(err)
	}
	return &reader{t, page, shell, output}
}

func (r *reader) follow(text string) {
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(text, -1) {
		block := fencedBlock.FindStringSubmatch(text[at[0]:at[1]])
		language, title, body := block[1], block[2], block[3]
		placeOf := func(offset int) string {
			return r.page + ":" + strconv.Itoa(strings.Count(text[:at[6]+offset], "\n")+1)
		}
		if title != "" {
			r.file(placeOf(0), title, body)
		} else if language == "console" {
			outputs := promptLine.Split(body, -1)
			if outputs[0] != "" {
				r.t.Fatalf(`%s: a console block starts with "$ "`, placeOf(0))
			}
			for i, command := range promptLine.FindAllStringSubmatchIndex(body, -1) {
				r.run(placeOf(command[0]), body[command[2]:command[3]], outputs[i+1])
			}
		}
	}
}

func (r *reader) file(place, title, body string) {
	if !filepath.IsLocal(title) {
		r.t.Fatalf("%s: the title %q leads out of the folder", place, title)
	}
	if strings.HasPrefix(title, "examples/") {
		if text, err := os.ReadFile(filepath.Join(repo, title)); err != nil || strings.ReplaceAll(string(text), "\r\n", "\n") != body {
			r.t.Errorf("%s: the block is not the text of %s (read error: %v)", place, title, err)
		}
		return
	}
	name := filepath.Join(r.shell.Dir, title)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, []byte(body), 0o666)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) run(place, command, want string) {
	program, err := syntax.NewParser().Parse(strings.NewReader(command), place)
	if err != nil {
		r.t.Fatal(err)
	}
	if name, _, _ := strings.Cut(command, " "); name == "opa" {
		if _, err := exec.LookPath(name); err != nil {
			r.t.Logf("%s: skipped, since opa is not on PATH; `make test` puts it there", place)
			return
		}
	}
	before, _ := os.ReadFile(r.output.Name()) // a failure shows in the second read
	ending, wantEnding := "success", "success"
	if err := r.shell.Run(r.t.Context(), program); err != nil {
		ending = err.Error()
	}
	if status := exitComment.FindStringSubmatch(command); status != nil {
		wantEnding = "exit status " + status[1]
	}
	all, err := os.ReadFile(r.output.Name())
	if err != nil {
		r.t.Fatal(err)
	}
	if got := string(all[len(before):]); ending != wantEnding || !printsAs(got, want) {
		r.t.Fatalf("%s: $ %s\n--- got, with %s:\n%s--- want, with %s:\n%s", place, command, ending, got, wantEnding, want)
	}
}

var lineEnds = regexp.MustCompile(`[ \t\r]*\n`)

func printsAs(got, want string) bool {
	tidy := func(text string) string {
		if text = strings.TrimRight(text, " \r\n"); text == "" {
			return ""
		}
		return lineEnds.ReplaceAllString(text, "\n") + "\n"
	}
	var pattern strings.Builder
	for line := range strings.Lines(tidy(want)) {
		if strings.TrimSpace(line) == "..." {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(tidy(got))
}

func TestDocsWildcards(t *testing.T) {
	for want, matches := range map[string]bool{
		"a 1\nb\nc": true, "a ...\n...": true, "...\nb\n...\nc\n...": true,
		"": false, "a 1\nb": false, "a ...\nc": false, "a .\n...": false, "...\nb": false,
	} {
		if printsAs("a 1\nb \nc\n", want) != matches {
			t.Errorf("%q: want a match to be %v", want, matches)
		}
	}
}
