package daemon

import (
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/org"
	"github.com/tmpolicy/tmpolicy/internal/org/site"
)

// addOrg gives the engine its organisation layer. Uploads come after any other hook, which may give a decision its id.
func (d *daemon) addOrg(options *engine.Options) *org.Layer {
	layer := org.Open(org.Options{Site: d.Org, Home: d.Home, Inherit: d.OnDemand && d.Org == site.Site{}, Logger: d.Logger})
	earlier := options.OnDecision
	options.Org, options.OnDecision = layer, func(trace *engine.Trace) {
		if earlier != nil {
			earlier(trace)
		}
		layer.Decided(trace)
	}
	return layer
}
