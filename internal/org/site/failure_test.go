package site

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
)

func TestFailsOpen(t *testing.T) {
	const (
		saysOpen, saysClosed, silent = "config: {on_failure: open}", "config: {on_failure: closed}", "config: {}"
		bundled                      = "bundles: {acme: {}}"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  bool
	}{
		"nobody says":                  {files{}, false},
		"a project alone":              {files{"project/data.yaml": saysOpen}, true},
		"uploads are no layer":         {files{"etc/opa.yaml": "status: {}", "project/data.yaml": saysOpen}, true},
		"the organisation is silent":   {files{"etc/data.yaml": silent, "project/data.yaml": saysOpen}, false},
		"it has only rules":            {files{"etc/rules/a.rego": "", "project/data.yaml": saysOpen}, false},
		"it is broken":                 {files{"etc/data.yaml": "[", "project/data.yaml": saysOpen}, false},
		"it says open":                 {files{"etc/data.yaml": saysOpen, "project/data.yaml": silent}, true},
		"and the project closed":       {files{"etc/data.yaml": saysOpen, "project/more.yml": saysClosed}, false},
		"it is switched off":           {files{"etc/data.yaml": silent, "etc/disabled": "", "project/data.yaml": saysOpen}, true},
		"it has vanished":              {files{"home/org.json": `{"source":{}}`, "project/data.yaml": saysOpen}, false},
		"the stored copy is damaged":   {files{"home/org.json": `{`, "project/data.yaml": saysOpen}, false},
		"no bundle yet":                {files{"etc/opa.yaml": bundled, "project/data.yaml": saysOpen}, false},
		"a bundle says open":           {files{"etc/opa.yaml": bundled, "home/org.json": `{"source":{},"on_failure":"open"}`}, true},
		"--config's bundle says open":  {files{"org/c": bundled, "home/org.json": `{"site":{"config":"TOP/org/c"},"source":{},"on_failure":"open"}`}, true},
		"--org says open":              {files{"org/data.yaml": saysOpen, "home/org.json": `{"site":{"dir":"TOP/org"}}`}, true},
		"--org is missing":             {files{"home/org.json": `{"site":{"dir":"TOP/org"}}`, "project/data.yaml": saysOpen}, false},
		"--org cannot open the system": {files{"etc/data.yaml": silent, "org/data.yaml": saysOpen, "home/org.json": `{"site":{"dir":"TOP/org"}}`}, false},
	} {
		t.Run(name, func(t *testing.T) {
			top, project := t.TempDir(), ""
			systemDir = filepath.Join(top, "etc")
			defer func() { systemDir = "" }()
			for name, text := range c.files {
				file := filepath.Join(top, name)
				if strings.HasPrefix(name, "project/") {
					project = filepath.Dir(file)
				}
				require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
				require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(text, "TOP", filepath.ToSlash(top))), 0o600))
			}
			if got := FailsOpen(home.Home(filepath.Join(top, "home")), project); got != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}
