package copilot

import (
	"os"
	"slices"

	"github.com/tmpolicy/tmpolicy/adapters/host"
)

const baseURL = "COPILOT_PROVIDER_BASE_URL"

func upstream(*host.Run) (url, whyNot string, err error) {
	if url = os.Getenv(baseURL); url == "" {
		whyNot = "GitHub's own models cannot be proxied, and " + baseURL + " is not set"
	}
	return url, whyNot, nil
}

// wireUp hands the hooks over as a plugin.
func wireUp(r *host.Run) error {
	if r.Proxy != nil {
		r.Setenv(baseURL, r.Proxy.URL())
	}
	if r.Hooks == nil {
		return nil
	}
	if _, err := r.Write("plugin.json", []byte(`{"name": "tmpolicy", "hooks": "hooks.json"}`)); err != nil {
		return err
	}
	r.Args = slices.Insert(r.Args, 0, "--plugin-dir", r.TempDir)
	_, err := r.Write("hooks.json", r.Hooks)
	return err
}
