package main

import (
	"fmt"
	"slices"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/org"
	"github.com/tmpolicy/tmpolicy/internal/org/site"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
)

const orgUsage = "the organisation's policy `DIR` (default: the system's config directory)"

// offlineOrg returns the layer for a command that fetches and stores nothing.
func offlineOrg(dir string) (rules.Provider, error) {
	place, err := site.Named(dir, "")
	if err != nil {
		return nil, err
	}
	stored, _ := home.Find() // without a home there is only no stored bundle
	layer := org.Open(org.Options{Site: place, Home: stored, Offline: true})
	switch status := layer.Status(); {
	case status == nil:
		return nil, nil
	case status.Err != nil:
		return nil, fmt.Errorf("the organisation's policy does not load: %w", status.Err)
	}
	return layer, nil
}

// checkOrg reports the layer that the daemon has in force, if any.
func (d *doctor) checkOrg(inForce []engine.PolicyStatus) {
	i := slices.IndexFunc(inForce, func(p engine.PolicyStatus) bool { return p.Layer == effects.OrgLayer })
	if i < 0 {
		return
	}
	status := inForce[i]
	what := fmt.Sprintf("%s, revision %s", status.Dir, status.Revision)
	switch {
	case status.Revision == "":
		d.report(findingFail, "org policy", "%s\nuntil it loads, every tool call is denied", status.Error)
	case status.Error != "":
		d.report(findingFail, "org policy", "%s\nthe last good one stays in force: %s", status.Error, what)
	default:
		d.report(findingOK, "org policy", "%s", what)
	}
	for _, warning := range status.Warnings {
		d.report(findingWarn, "org policy", "%s", warning)
	}
}
