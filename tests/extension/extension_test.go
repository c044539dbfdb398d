// Package extension_test adds an effect to a build of tmpolicy, with the text that docs/architecture.md shows and no Go.
package extension_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/programs"
)

// additions are the files that get the page's blocks, in order, each with the text that its block goes after.
var additions = [][2]string{
	{"policies/tmpolicy/lib/effects/effects.rego", "table := [\n"},
	{"schemas/output.schema.json", `"properties": {`},
	{"policies/tmpolicy/decision.rego", "_effects := {\n"},
}

func TestANewEffectNeedsNoGo(t *testing.T) {
	root, err := programs.Root()
	require.NoError(t, err)
	page, err := os.ReadFile(filepath.Join(root, "docs/architecture.md"))
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "## Adding an effect")
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(section, len(additions))
	require.Len(t, blocks, len(additions))

	bin, replace := t.TempDir(), map[string]string{}
	for i, addition := range additions {
		file := filepath.Join(root, addition[0])
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Contains(t, string(text), addition[1])
		replace[file] = filepath.Join(bin, filepath.Base(file))
		require.NoError(t, os.WriteFile(replace[file], []byte(strings.Replace(string(text), addition[1], addition[1]+blocks[i][1], 1)), 0o600))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "overlay.json"), overlay, 0o600))
	require.NoError(t, programs.Build(bin, "-overlay", filepath.Join(bin, "overlay.json"), "./cmd/..."))

	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		home := filepath.Join(env.WorkDir, "home")
		env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
		env.Setenv("TMPOLICY_HOME", home)
		env.Defer(func() {
			stop := exec.Command(filepath.Join(bin, "tmpolicy"), "stop")
			stop.Env = []string{"TMPOLICY_HOME=" + home}
			_ = stop.Run() // the script may have failed before it started a daemon
		})
		return nil
	}})
}
