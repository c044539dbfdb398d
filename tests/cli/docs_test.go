package cli_test

// The manual runs as a test. The fenced blocks of each Markdown file are taken in order:
//
//   - A `console` block is typed by a reader, in a folder of the page's own. A line that starts with
//     "$ " is a command, which goes on after a backslash. The lines below it are what it prints, on
//     both streams. A line of just "..." stands for any lines, and "..." within a line for any text.
//     A command must succeed, unless it ends in a comment such as "# exits 1". One that ends in
//     "# until Ctrl-C" goes on running to the end of the page.
//   - An `sh` block holds `go` and `make` commands, for the checkout. A `text` block that comes next
//     is what they print.
//   - A block with a title, as in ```yaml title=".tmpolicy/data.yaml", is written to that file.
//     The prose before it must name the file too, since GitHub shows no titles.
//     If the title is under examples/, the block must instead be that file's text.
//   - Any other block that could hold commands fails the test.

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// runElsewhere names, by page, some text of a block that another test runs.
var runElsewhere = map[string]string{
	"docs/deployment.md": "tmpolicy serve", // TestTheDeploymentPageStartsAService, in tests/replicas
}

var (
	fence       = regexp.MustCompile("(?m)^[ \t>]*(?:```|~~~)")
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)(?: title=\"([^\"]+)\")?\n(.*?)^```$")
	commandLike = regexp.MustCompile(`(?m)^\s*(\$|tmpolicy|tmpolicy-hook|go|make|sudo|curl|opa|export) `)
)

type block struct {
	language, title, body string
	page                  string
	line                  int
}

// place gives the file and line of an offset in the body.
func (b block) place(offset int) string {
	return b.page + ":" + strconv.Itoa(b.line+strings.Count(b.body[:offset], "\n"))
}

// blocksOf returns a page's blocks, and a complaint about each that a test or a reader could not follow.
func blocksOf(page, text string) (blocks []block, complaints []string) {
	end := 0
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(text, -1) {
		prose := text[end:at[0]]
		end = at[1]
		parts := fencedBlock.FindStringSubmatch(text[at[0]:at[1]])
		b := block{parts[1], parts[2], parts[3], page, strings.Count(text[:at[6]], "\n") + 1}
		switch mark, isNamed := runElsewhere[page]; {
		case isNamed && strings.Contains(b.body, mark):
		case b.title != "" && !strings.HasPrefix(b.title, "examples/") && !strings.Contains(prose, "`"+b.title+"`"):
			complaints = append(complaints, b.place(0)+": the prose before this block does not name "+b.title)
		case b.title != "", slices.Contains([]string{"console", "sh", "yaml", "json", "rego", "go"}, b.language),
			(b.language == "" || b.language == "text") && !commandLike.MatchString(b.body):
			blocks = append(blocks, b)
		default:
			complaints = append(complaints, b.place(0)+": no test runs this block; make it a `console` block")
		}
	}
	if fence.MatchString(fencedBlock.ReplaceAllString(text, "")) {
		complaints = append(complaints, page+": a block is indented, or has a fence that the test does not read")
	}
	return blocks, complaints
}

// pages returns the text of each Markdown file in the checkout.
func pages(t *testing.T) map[string]string {
	found, checkout := map[string]string{}, os.DirFS(repo)
	err := fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
		case entry.IsDir() && name != "." && (base[0] == '.' || base == "node_modules" || name == "dist"):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			var text []byte
			text, err = fs.ReadFile(checkout, name)
			found[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
		return err
	})
	require.NoError(t, err)
	return found
}

func TestDocs(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the manual's commands and paths are those of Linux and macOS")
	}
	for page, text := range pages(t) {
		if !fence.MatchString(text) {
			continue
		}
		t.Run(strings.TrimPrefix(page, "docs/"), func(t *testing.T) {
			if strings.Contains(text, "$ sudo ") {
				t.Cleanup(func() { _ = os.RemoveAll(system) }) // which all pages share, so this one runs alone
			} else {
				t.Parallel()
			}
			r := newReader(t, text)
			blocks, complaints := blocksOf(page, r.outside.standIn(text))
			for _, complaint := range complaints {
				t.Error(complaint)
			}
			for i, b := range blocks {
				switch {
				case b.title != "":
					r.save(b)
				case b.language == "console":
					r.follow(b)
				case b.language == "sh":
					runInCheckout(t, b, blocks[i+1:])
				}
			}
			if check := afterwards[page]; check != nil {
				check(r)
			}
		})
	}
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	link, heading, punctuation := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.+)`), regexp.MustCompile(`[^\w -]`)
	all := pages(t)
	for page, text := range all {
		for _, found := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
			target, anchor := path.Join(path.Dir(page), cmp.Or(found[1], path.Base(page))), found[2]
			hasAnchor := slices.ContainsFunc(heading.FindAllStringSubmatch(all[target], -1), func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			})
			if _, err := fs.Stat(os.DirFS(repo), target); err != nil || anchor != "" && !hasAnchor {
				t.Errorf("%s: the link %s leads nowhere", page, found[0][1:])
			}
		}
	}
}

func TestDocsLeaveNoShellBlockOut(t *testing.T) {
	for text, isRefused := range map[string]bool{
		"```console\n$ ls\n```": false, "```\na ─► b\n```": false, "```yaml\nconfig: {}\n```": false,
		"```bash\nls\n```": true, "```powershell\nls\n```": true, "```\ntmpolicy init\n```": true, "```text\n$ ls\n```": true,
		"- item\n  ```console\n  $ ls\n  ```": true, "~~~sh\nls\n~~~": true, "```sh {1}\nls\n```": true,
		"In `a`:\n```json title=\"a\"\n{}\n```": false, "```json title=\"a\"\n{}\n```": true,
	} {
		if _, complaints := blocksOf("page.md", text); complaints != nil != isRefused {
			t.Errorf("%q: got %q", text, complaints)
		}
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
