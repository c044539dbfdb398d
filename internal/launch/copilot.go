package launch

import (
	"os"
	"slices"
)

const copilotBaseURL = "COPILOT_PROVIDER_BASE_URL"

func copilotUpstream(*run) (url, whyNot string, err error) {
	if url = os.Getenv(copilotBaseURL); url == "" {
		whyNot = "GitHub's own models cannot be proxied, and " + copilotBaseURL + " is not set"
	}
	return url, whyNot, nil
}

// wireCopilot hands the hooks over as a plugin.
func wireCopilot(r *run) error {
	if r.proxy != nil {
		r.setenv(copilotBaseURL, r.proxy.url())
	}
	if r.hooks == nil {
		return nil
	}
	if _, err := r.write("plugin.json", []byte(`{"name": "tmpolicy", "hooks": "hooks.json"}`)); err != nil {
		return err
	}
	r.args = slices.Insert(r.args, 0, "--plugin-dir", r.dir)
	_, err := r.write("hooks.json", r.hooks)
	return err
}
