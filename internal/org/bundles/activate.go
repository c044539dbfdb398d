package bundles

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"
	"github.com/open-policy-agent/opa/v1/storage"

	"github.com/tmpolicy/tmpolicy/rules"
)

// OPA has one activator for the whole process. With one registered, it reads every bundle lazily.
var registerActivator = sync.OnceFunc(func() {
	bundle.RegisterActivator("tmpolicy", activator{})
	bundle.RegisterDefaultBundleActivator("tmpolicy")
})

// feedStore leads the activator back to the feed whose bundle it is given.
type feedStore struct {
	storage.Store
	feed *Feed
}

// activator makes rules.Compile the judge of a bundle. OPA then neither stores nor reports
// as active one that tmpolicy cannot run.
type activator struct{}

func (activator) Activate(opts *bundle.ActivateOpts) error {
	stock := &bundle.DefaultActivator{}
	store, ours := opts.Store.(feedStore)
	if !ours || opts.Bundles[store.feed.bundle] == nil {
		return stock.Activate(opts)
	}
	feed := store.feed
	b := opts.Bundles[feed.bundle]
	source, err := sourceOf(feed.bundle, b)
	if err != nil {
		return err
	}
	policy := feed.State().Policy
	if policy == nil || !maps.Equal(policy.Source.Files, source.Files) {
		if policy, err = rules.Compile(source); err != nil {
			return err
		}
	}
	rest := *opts
	rest.Store, rest.Bundles = store.Store, map[string]*bundle.Bundle{feed.bundle: partForOPA(b)}
	if err := stock.Activate(&rest); err != nil {
		return err
	}
	feed.state.Store(&State{Policy: policy, Revision: b.Manifest.Revision})
	return nil
}

var systemPackage = ast.MustParseRef("data.system")

// partForOPA keeps the data, and the packages under `system`, which mask and drop uploaded decisions.
func partForOPA(b *bundle.Bundle) *bundle.Bundle {
	part := *b
	part.Modules = slices.DeleteFunc(slices.Clone(b.Modules), func(module bundle.ModuleFile) bool {
		return !module.Parsed.Package.Path.HasPrefix(systemPackage)
	})
	part.Raw = slices.DeleteFunc(slices.Clone(b.Raw), func(file bundle.Raw) bool {
		return path.Ext(file.Path) == bundle.RegoExt &&
			!slices.ContainsFunc(part.Modules, func(module bundle.ModuleFile) bool { return bytes.Equal(module.Raw, file.Value) })
	})
	return &part
}
