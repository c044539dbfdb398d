// Package bundles distributes a policy through OPA's own machinery. It builds and signs standard
// bundles, and runs OPA's plugins to fetch them, report status and upload decisions.
package bundles

import (
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// sourceOf returns the policy folder in a bundle that was read lazily, and so still has its data as files.
func sourceOf(name string, b *bundle.Bundle) (policyfile.Source, error) {
	switch {
	case len(b.WasmModules) > 0 || len(b.PlanModules) > 0:
		return policyfile.Source{}, errors.New("tmpolicy runs Rego source, not Wasm or plans: build the bundle with `-t rego`")
	case b.Type() != bundle.SnapshotBundleType:
		return policyfile.Source{}, errors.New("tmpolicy takes whole bundles, not deltas")
	}
	source := policyfile.Source{Dir: name, Files: map[string]string{}}
	for _, file := range b.Raw {
		name := strings.TrimLeft(path.Clean(filepath.ToSlash(file.Path)), "/")
		if path.Ext(name) != bundle.RegoExt {
			source.Files[name] = string(file.Value)
		}
	}
	for _, module := range b.Modules {
		// `opa build` puts the folder's own path in front, so the copy of the built-in rules may be at any depth.
		name := path.Clean("/" + module.RelativePath)
		if !strings.Contains(name, "/"+policyfile.BuiltinDir+"/tmpolicy/") && !strings.HasSuffix(name, "_test.rego") {
			source.Files[name[1:]] = string(module.Raw)
		}
	}
	return source, nil
}
