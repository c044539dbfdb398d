package actions

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
	"github.com/tmpolicy/tmpolicy/policies"
)

func bigPatch(files int) string {
	var patch strings.Builder
	for i := range files {
		fmt.Fprintf(&patch, "*** Update File: src/pkg%d/file%d.go\n@@\n-a\n+b\n", i%20, i)
	}
	return commandArgs("*** Begin Patch\n" + patch.String() + "*** End Patch")
}

func TestBigOrdinaryInputIsFollowed(t *testing.T) {
	p := newProject(t)
	data := strings.Repeat(`{"a":[(1)]},`+"\n", 400_000)
	for _, delimiter := range []string{"'EOF'", "EOF"} {
		result := p.bash("cat > d.json <<" + delimiter + "\n" + data + "EOF\ncat .env")
		assert.Equal(t, "write ./d.json; read ./.env", effects(result.Actions))
		assert.False(t, result.Unparsed)
	}
	result := Builtin().Of(p.call("apply_patch", bigPatch(50_000)))
	assert.Len(t, result.Actions, 50_000)
	assert.False(t, result.Unparsed)

	for line, last := range map[string]string{
		"for i in {1..100000}; do touch f$i; done":                                                      "./f*",
		"for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do touch $a$b$c; done; done; done": "./*",
		"touch db/f{1..5000}":                        "./db/f*",
		strings.Repeat("true && ", 5000) + "touch z": "./z",
	} {
		result := p.bash(line)
		assert.False(t, result.Unparsed, line)
		assert.Contains(t, effects(result.Actions), "write "+last)
		assert.NotContains(t, effects(result.Actions), "unknown")
	}
}

// Unbounded, these take quadratic or exponential work, and the test would not end.
func TestHostileSizesAreGivenUpOn(t *testing.T) {
	p := newProject(t)
	var pipeline, doubling, exports strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&pipeline, "p%d | ", i)
		fmt.Fprintf(&exports, "export v%d=1; ", i)
	}
	for i := range 30 {
		fmt.Fprintf(&doubling, "f%d() { f%d; f%d; }; ", i, i+1, i+1)
	}
	for name, line := range map[string]string{
		"long":          strings.Repeat("a ", 1<<20),
		"openers":       strings.Repeat("$(", 100_000),
		"substitutions": strings.Repeat("a $(", 2000) + "b" + strings.Repeat(")", 2000),
		"wrappers":      strings.Repeat("sudo ", 20_000) + "a",
		"folders":       strings.Repeat("cd aaaaaaaaaaaaaaaaaaaa&&", 40_000) + "a",
		"paths":         "cd " + strings.Repeat("a", 500_000) + strings.Repeat(";a>b", 20_000),
		"evals":         strings.Repeat(`eval "$(`, 50) + strings.Repeat("a", 500_000) + strings.Repeat(`)"`, 50),
		"variables":     "a=x;" + strings.Repeat("a=$a$a;", 60) + "rm $a",
		"functions":     doubling.String() + "f0",
		"pipeline":      pipeline.String() + "a",
		"exports":       exports.String(),
		"loops":         strings.Repeat("while a; do x=$x.; ", 40) + "a" + strings.Repeat("; done", 40),
		"powershell":    "pwsh -c '" + strings.Repeat("(", 100_000) + "'",
		"assignments":   "pwsh -c '" + strings.Repeat("$a=", 100_000) + "'",
		"cmd":           "cmd /c '" + strings.Repeat("if a==b ", 50_000) + "'",
	} {
		result, size := p.bash(line), 0
		for _, text := range slices.Concat(result.Commands, result.Paths) {
			size += len(text)
		}
		assert.True(t, result.Unparsed, name)
		assert.Contains(t, effects(result.Actions), "unknown program *", name)
		assert.Less(t, size, 2*baseWork, name)
	}
}

// These have no limit to meet, but a careless step would make them quadratic or overflow the stack.
func TestLongWordsEnd(t *testing.T) {
	p := newProject(t)
	many := func(text string) string { return strings.Repeat(text, 50_000) }
	for _, line := range []string{
		"rm -" + many("rf"), "unset " + many("-v ") + many("a "), "grep -r a " + many("--include=a "), "cp " + many("-t a ") + many("b "),
		"cat " + many("a/") + " " + many("a/../"), "mkdir -p " + many("a/"), "echo $((" + many("1+1+1+") + "1))", "[[ " + many("a && ") + "a ]]",
		"find " + many("\\( ") + "-delete", "sed '" + many("s/a/b/;b;") + "'", "python3 -c '" + many(`"a",`) + "'", "mytool " + many("sudo "),
	} {
		assert.Contains(t, effects(p.bash("cat .env\n"+line).Actions), "read ./.env", line[:20])
	}
}

func TestABigFolderIsNotListed(t *testing.T) {
	p := newProject(t)
	require.NoError(t, os.Mkdir(p.root+"/big", 0o755))
	for i := range 10_050 {
		require.NoError(t, os.Link(p.root+"/README.md", fmt.Sprint(p.root, "/big/", i)))
	}
	assert.Equal(t, "delete ./big/*5; delete*~ ./big", effects(p.bash("rm big/*5").Actions))
	assert.Len(t, p.bash("rm -r big").Actions[1].Contents, maxContents)
}

func TestALoopOfLinksEnds(t *testing.T) {
	p := newProject(t)
	require.NoError(t, os.Symlink("b", p.root+"/a"))
	require.NoError(t, os.Symlink("a", p.root+"/b"))
	require.NoError(t, os.Symlink(".", p.root+"/src/self"))
	assert.Contains(t, effects(p.bash("cat a/x src/**/*.js").Actions), "read ./a/x")
}

func FuzzOf(f *testing.F) {
	for _, seed := range []string{
		"cd x && git push >y", "sh <<E\n$(a `b`)\nE", `bash -c "eval $'\x41'" >&2`, "for f in *; do cp -r $f ${d:-x}/; done",
		`find . \( -name a -o ! -type d \) -exec rm {} + | xargs -I% sed -i 's/a/b/w c' %`, "f() { local a=$1; shift; }; trap f EXIT; f a",
		`gci -r | % { rm $_.FullName }; $a = @{b = "$(iwr x)"}`, `cmd /c "if exist a (rd/s b) & echo %x% > nul"`,
		`{"path":"file:///C:/a","edits":[{"target_file":"\\\\?\\c:\\b"}]}`, "!==", "@.env#L1 @\"a b\"", "curl -F a=@b -O x/y | python3 - | parallel {} ::: a",
	} {
		f.Add(seed)
	}
	p := newProject(f)
	f.Fuzz(func(t *testing.T, text string) {
		// The text is only ever data, but it could name any folder, so all but one of the calls see no disk.
		calls := []Call{{Tool: "any", Args: []byte(text), Cwd: `C:\a`, NoDisk: true}}
		for _, tool := range []string{"Bash", "PowerShell"} {
			calls = append(calls, Call{Tool: tool, Args: []byte(commandArgs(text)), Cwd: "/w", Home: "/h", NoDisk: true})
		}
		actions := Builtin().Mentions(text, calls[0]).Actions
		for _, call := range append(calls, p.call("Bash", commandArgs(text))) {
			a := newAnalysis(Builtin().rows, call) // Of would hide a panic
			a.tool(call)
			actions = append(actions, a.finish().Actions...)
		}
		for _, action := range actions {
			if action.Kind == KindRun {
				assert.True(t, len(action.Argv) > 0 && action.Operands != nil && action.Options != nil, action)
			}
			if name := action.Path; name != "" {
				assert.NotEmpty(t, action.Names)
				assert.True(t, name == path.Clean(name) || strings.HasPrefix(name, "//") || strings.HasSuffix(name, ":/"), action)
			}
		}
		assert.NotNil(t, Value(actions))
	})
}

// Every row is tried with its own options among odd words, which a fuzzer would take long to spell.
func TestNoRowPanics(t *testing.T) {
	p, random := newProject(t), rand.New(rand.NewPCG(1, 1))
	odd := strings.Fields(`'' - -- a src . / $x "$x" $x/a $(a) <(a) *.js {} + \; = a=b @ @a :/ :( : ::: h:a ~ [ ! -1 x/ | && >a <a <<<a (a) {a} $null ,`)
	rows := Builtin().rows
	for _, section := range []map[string]*table.Row{rows.Programs, rows.Cmdlets, rows.Cmd} {
		for _, name := range slices.Sorted(maps.Keys(section)) {
			for range *tries {
				words, row := []string{name}, section[name]
				for range random.IntN(6) {
					choices := [][]string{odd, slices.Sorted(maps.Keys(row.Options)), slices.Sorted(maps.Keys(row.Commands)), {"find", "xargs", "sh", "rm"}}[random.IntN(4)]
					if len(choices) > 0 {
						words = append(words, choices[random.IntN(len(choices))])
						row = cmp.Or(row.Commands[words[len(words)-1]], row)
					}
				}
				line := []string{"", "echo a b | ", "find . | "}[random.IntN(3)] + strings.Join(words, " ") + []string{"", " | xargs rm"}[random.IntN(2)]
				for _, dialect := range []string{"", powerShell, cmdShell} {
					a := newAnalysis(rows, Call{Cwd: p.root, Home: p.home, NoDisk: strings.Contains(line, " /")})
					require.NotPanics(t, func() { a.line(line, state{cwd: p.root}, scope{dialect: dialect}) }, line)
				}
			}
		}
	}
}

var tries = flag.Int("tries", 10, "how many lines TestNoRowPanics makes for each row")

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		_, err := table.Load(policies.Programs())
		require.NoError(b, err)
	}
}

func BenchmarkOf(b *testing.B) {
	p := newProject(b)
	for _, c := range []struct{ name, tool, args string }{
		{"git", "Bash", commandArgs("git status --short")},
		{"line", "Bash", commandArgs("cd src && grep -n TODO a.js | head -5 > /tmp/out.txt")},
		{"read", "Read", `{"file_path":"src/a.js"}`},
		{"patch500", "apply_patch", bigPatch(500)},
		{"heredoc198KB", "Bash", commandArgs("cat > d.json <<'EOF'\n" + strings.Repeat("{\"a\":1},\n", 22_000) + "EOF")},
	} {
		call, rows := p.call(c.tool, c.args), Builtin()
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Value(rows.Of(call).Actions)
			}
		})
	}
}
