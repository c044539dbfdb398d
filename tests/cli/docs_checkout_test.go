package cli_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"

	"github.com/tmpolicy/tmpolicy/tests/programs"
)

// runInCheckout runs `go run` and `go install`. The rest would run this test again, or take many
// minutes, so it only checks that what they name exists.
func runInCheckout(t *testing.T, b block, later []block) {
	var printed string
	for line := range strings.Lines(b.body) {
		argv, err := shell.Fields(line, nil)
		require.NoError(t, err)
		switch {
		case strings.HasPrefix(line, "go run "):
			printed += runGo(t, argv, t.TempDir())
		case strings.HasPrefix(line, "go install "):
			installed := t.TempDir()
			printed += runGo(t, argv, installed)
			for _, program := range []string{"tmpolicy", "tmpolicy-hook"} {
				_, err := exec.LookPath(filepath.Join(installed, program))
				require.NoError(t, err)
			}
		case strings.HasPrefix(line, "go test ") && slices.Contains(argv, "-bench"):
			wantBenchmark(t, argv)
		case strings.HasPrefix(line, "make "):
			wantTargets(t, argv[1:])
		default:
			t.Errorf("%s: no test runs %q; put it in a `console` block", b.place(0), line)
		}
	}
	if len(later) > 0 && later[0].language == "text" && !printsAs(printed, later[0].body) {
		t.Errorf("%s: the commands printed:\n%s", later[0].place(0), printed)
	}
}

func runGo(t *testing.T, argv []string, scratch string) string {
	command := exec.Command("go", slices.Insert(argv[1:], 1, programs.SystemDirFlag(system))...)
	command.Dir, command.Env = repo, append(os.Environ(), "GOBIN="+scratch, "TMPOLICY_HOME="+scratch)
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, &complaints)
	}
	return string(output)
}

func wantTargets(t *testing.T, targets []string) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Logf("make %s: skipped, since make is not on PATH", targets)
		return
	}
	recipes, err := exec.Command("make", append([]string{"-n", "-C", repo}, targets...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("make -n %s: %v\n%s", targets, err, recipes)
	}
	for line := range strings.Lines(string(recipes)) {
		if argv := strings.Fields(line); slices.Contains(argv, "-bench") {
			wantBenchmark(t, argv)
		}
	}
}

// wantBenchmark is there because `go test` passes when its pattern matches nothing.
func wantBenchmark(t *testing.T, argv []string) {
	pattern := regexp.MustCompile(`(?m)^func Benchmark\w*` + argv[slices.Index(argv, "-bench")+1])
	for _, arg := range argv {
		files, _ := filepath.Glob(filepath.Join(repo, arg, "*_test.go")) // an argument that is no package has none
		for _, file := range files {
			if source, err := os.ReadFile(file); err == nil && pattern.Match(source) {
				return
			}
		}
	}
	t.Errorf("%v names no benchmark", argv)
}

func TestDocsNameRealMakeTargets(t *testing.T) {
	t.Parallel()
	targets := map[string]bool{}
	for _, text := range pages(t) {
		for _, mention := range regexp.MustCompile("`make ([\\w-]+)`").FindAllStringSubmatch(text, -1) {
			targets[mention[1]] = true
		}
	}
	wantTargets(t, slices.Sorted(maps.Keys(targets)))
}
