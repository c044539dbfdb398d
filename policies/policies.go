// Package policies embeds the built-in Rego rules, their library and the presets.
package policies

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
)

//go:embed tmpolicy presets
var files embed.FS

// Modules returns the text of each built-in Rego file by its path, tests left out.
func Modules() map[string]string {
	modules := map[string]string{}
	for _, pattern := range []string{"tmpolicy/*.rego", "tmpolicy/*/*/*.rego"} {
		names, _ := fs.Glob(files, pattern) // the patterns are well formed
		for _, name := range names {
			if !strings.HasSuffix(name, "_test.rego") {
				text, _ := files.ReadFile(name) // listed just above
				modules[name] = string(text)
			}
		}
	}
	return modules
}

// Presets returns the names that Preset accepts.
func Presets() []string {
	entries, _ := files.ReadDir("presets") // embedded
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// Preset returns the data.yaml of a starting point for a policy folder.
func Preset(name string) ([]byte, error) {
	text, err := files.ReadFile("presets/" + name + "/data.yaml")
	if err != nil {
		return nil, fmt.Errorf("there is no preset %q; choose one of: %s", name, strings.Join(Presets(), ", "))
	}
	return text, nil
}

// Constant returns a table that a library defines, for Go to read the same rows as Rego.
// It panics if the table does not fit T, since both are part of the build.
func Constant[T any](library, name string) (table T) {
	text, _ := files.ReadFile("tmpolicy/lib/" + library + "/" + library + ".rego") // a missing one fails to parse
	for _, rule := range ast.MustParseModule(string(text)).Rules {
		if rule.Head.Name == ast.Var(name) {
			if err := terms.Decode(rule.Head.Value.Value, &table); err != nil {
				panic(fmt.Errorf("%s.%s: %w", library, name, err))
			}
			return table
		}
	}
	panic(library + " has no " + name)
}
