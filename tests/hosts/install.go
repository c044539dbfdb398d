//go:build linux

package hosts

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// release is one pinned build of a host.
type release struct {
	folder string // under the cache
	npm    string
	binary string // under node_modules
}

const codexVendor = "@openai/codex/vendor/x86_64-unknown-linux-musl/"

var (
	openCode2Release = release{"opencode-2.2.5", "@opencode/cli-linux-x64@2.2.5", "@opencode/cli-linux-x64/bin/opencode"}
	openCode1Release = release{"opencode-1.19.5", "opencode-linux-x64@1.19.5", "opencode-linux-x64/bin/opencode"}
	claudeRelease    = release{"claude-code-2.1.358", "@anthropic-ai/claude-code-linux-x64@2.1.358", "@anthropic-ai/claude-code-linux-x64/claude"}
	copilotRelease   = release{"copilot-1.0.102", "@github/copilot-linux-x64@1.0.102", "@github/copilot-linux-x64/copilot"}
	codexRelease     = release{"codex-0.177.4", "@openai/codex@0.177.4-linux-x64", codexVendor + "bin/codex"}
)

func (r release) dir(cache string) string {
	return filepath.Join(cache, "tmpolicy-hosts", r.folder)
}

func (r release) file(cache, name string) string {
	return filepath.Join(r.dir(cache), "node_modules", name)
}

// install fetches the release unless the cache has it.
func (r release) install(ctx context.Context, cache string) error {
	installed := func() bool {
		_, err := os.Stat(r.file(cache, r.binary))
		return err == nil
	}
	if installed() {
		return nil
	}

	// Staging keeps an interrupted download, or another test binary's, from passing for a host.
	parent := filepath.Dir(r.dir(cache))
	if err := os.MkdirAll(parent, 0o750); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(parent, "staging-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()

	fmt.Fprintln(os.Stderr, "installing", r.npm)
	npm := exec.CommandContext(ctx, "npm", "install", "--prefix", staging,
		"--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund", r.npm)
	if output, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("install %s: %w\n%s", r.npm, err, output)
	}
	if err := os.Rename(staging, r.dir(cache)); err != nil && !installed() {
		return err
	}
	return nil
}
