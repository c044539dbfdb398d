package opencode

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/sjson"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
)

const configVariable = "OPENCODE_CONFIG_CONTENT"

var v1Version = regexp.MustCompile(`(?m)^\D*[01]\.\d+\.\d+`)

func isOn(variable string) bool {
	return slices.Contains([]string{"1", "true"}, strings.ToLower(os.Getenv(variable)))
}

func reads(_ *host.Run, wiring install.Wiring) bool {
	return wiring.Scope == install.User || !isOn("OPENCODE_DISABLE_PROJECT_CONFIG")
}

func check(r *host.Run) (untrusted bool, err error) {
	switch {
	case r.Args.Has("--pure"):
		return false, host.NoGate("--pure")
	case isOn("OPENCODE_PURE"):
		return false, host.NoGate("OPENCODE_PURE")
	case r.Hooks != nil && r.Args.Has("attach", "--attach"):
		return false, host.Elsewhere(r.Args.Which("attach", "--attach"))
	}
	return false, nil
}

// wireUp needs no proxy: the plugin makes the same edits, for every provider.
func wireUp(r *host.Run) error {
	version, err := exec.Command(r.Program, "--version").Output()
	if err != nil {
		return fmt.Errorf("asking %s for its version: %w", r.Program, err)
	}
	isV1 := v1Version.Match(version)
	// v2's background service would see none of this run's variables.
	startsSession := len(r.Args) == 0 || r.Args[0] == "run" || strings.HasPrefix(r.Args[0], "-") || isDir(r.Args[0])
	if !isV1 && startsSession && !r.Args.Has("--standalone") {
		if r.Args.Flags("--server") != nil {
			return errors.New("cannot wire up a server that is running already; use `tmpolicy install opencode`")
		}
		r.Args = slices.Insert(r.Args, r.Args.OptionsEnd(), "--standalone")
	}
	if r.Hooks == nil {
		return nil
	}
	r.EditsRequests = startsSession && r.Policy != "" && !r.Args.Has("-h", "--help", "-v", "--version")

	file, err := r.Write("index.js", r.Hooks)
	if err != nil {
		return err
	}
	config, err := hujson.Standardize([]byte(cmp.Or(os.Getenv(configVariable), "{}")))
	switch {
	case err != nil:
	case isV1:
		location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
		config, err = sjson.SetBytes(config, "plugin.-1", location.String())
	default:
		config, err = sjson.SetBytes(config, "plugins.-1.package", r.TempDir)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", configVariable, err)
	}
	r.Setenv(configVariable, string(config))
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
