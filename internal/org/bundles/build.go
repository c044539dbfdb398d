package bundles

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/tmpolicy/tmpolicy/rules"
)

// BuildOptions say how to label and sign a bundle.
type BuildOptions struct {
	// Revision goes in the manifest. It defaults to the policy's own.
	Revision string
	// Key is a private key in PEM, or an HMAC secret. Without one the bundle is not signed.
	Key              []byte
	KeyID, Algorithm string
}

// Build returns a policy as a standard bundle. The built-in rules go along, so that stock OPA can evaluate it.
func Build(policy *rules.Policy, options BuildOptions) ([]byte, error) {
	data, err := policy.Source.Data()
	if err != nil {
		return nil, err
	}
	b := bundle.Bundle{Data: data, Manifest: bundle.Manifest{Revision: cmp.Or(options.Revision, policy.Revision)}}
	b.Manifest.Init()
	b.SetRegoVersion(ast.RegoV1)
	files := policy.Source.Builtins()
	maps.Copy(files, policy.Source.Files)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if path.Ext(name) == bundle.RegoExt {
			b.Modules = append(b.Modules, bundle.ModuleFile{URL: "/" + name, Raw: []byte(files[name])})
		}
	}
	if options.Key != nil {
		if err := b.GenerateSignature(bundle.NewSigningConfig(string(options.Key), options.Algorithm, ""), options.KeyID, false); err != nil {
			return nil, fmt.Errorf("signing with %s: %w", options.Algorithm, err)
		}
	}
	var archive bytes.Buffer
	err = bundle.NewWriter(&archive).Write(b)
	return archive.Bytes(), err
}
