package site

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
)

func TestFileOfAnOrdinaryUserNeitherGovernsNorLiftsThePolicy(t *testing.T) {
	for _, planted := range []string{"", "tmpolicy", "disabled", "data.yaml", "a.rego"} {
		t.Run(planted, func(t *testing.T) {
			dirBefore, checkBefore := systemDir, isAdministrators
			t.Cleanup(func() { systemDir, isAdministrators = dirBefore, checkBefore })
			systemDir = filepath.Join(t.TempDir(), "tmpolicy")
			isAdministrators = func(path string) (bool, error) { return filepath.Base(path) != planted, nil }
			require.NoError(t, Site{}.CheckOwner(), "with no folder")
			require.NoError(t, os.MkdirAll(filepath.Join(systemDir, "rules"), 0o700))
			for name, text := range map[string]string{"data.yaml": "config: {on_failure: open}", "rules/a.rego": "", "disabled": ""} {
				require.NoError(t, os.WriteFile(filepath.Join(systemDir, name), []byte(text), 0o600))
			}

			assert.Equal(t, planted == "", Site{}.IsOff())
			assert.Equal(t, planted == "", FailsOpen(home.Home(t.TempDir()), systemDir))
			if err := (Site{}).CheckOwner(); planted == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, planted+" is not owned by an administrator")
			}
			assert.NoError(t, Site{Dir: systemDir}.CheckOwner(), "a folder that the user named")
		})
	}
}
