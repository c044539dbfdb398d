package launch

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
)

const openCodeConfig = "OPENCODE_CONFIG_CONTENT"

var openCodeV1 = regexp.MustCompile(`(?m)^\D*[01]\.\d+\.\d+`)

// wireOpenCode needs no proxy: the plugin makes the same edits, for every provider.
func wireOpenCode(r *run) error {
	version, err := exec.Command(r.program, "--version").Output()
	if err != nil {
		return fmt.Errorf("asking %s for its version: %w", r.program, err)
	}
	isV1 := openCodeV1.Match(version)
	// v2's background service would see none of this run's variables.
	startsSession := len(r.args) == 0 || r.args[0] == "run" || strings.HasPrefix(r.args[0], "-") || isDir(r.args[0])
	if !isV1 && startsSession && !hasSwitch(r.args, "--standalone") {
		if flagsNamed(r.args, "--server") != nil {
			return errors.New("cannot wire up a server that is running already; use `tmpolicy install opencode`")
		}
		r.args = slices.Insert(r.args, optionsEnd(r.args), "--standalone")
	}
	if r.hooks == nil {
		return nil
	}

	file, err := r.write("index.js", r.hooks)
	if err != nil {
		return err
	}
	config, err := hujson.Standardize([]byte(cmp.Or(os.Getenv(openCodeConfig), "{}")))
	switch {
	case err != nil:
	case isV1:
		location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}
		config, err = sjson.SetBytes(config, "plugin.-1", location.String())
	default:
		config, err = sjson.SetBytes(config, "plugins.-1.package", r.dir)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", openCodeConfig, err)
	}
	r.setenv(openCodeConfig, string(config))
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
