package scaffold

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/textfile"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/policies"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Imported is a config made from hosts' own permissions.
type Imported struct {
	// Roles is the YAML under `roles`, and Config the whole commented file.
	Roles, Config string
	// Caveats say what was left out, or means something else here. Roles has them as comments.
	Caveats []string
}

// grant is one of a host's rules. Tool and pattern may be globs.
type grant struct {
	tool, pattern, effect string
}

// The effects of a grant, from loose to strict.
var effects = []string{"allow", "ask", engine.Deny}

// role is an agent's grants, of which the last that matches wins.
type role struct {
	name   string
	grants []grant
	// matrix is what is written for it: the grants, unless some must be left out.
	matrix []grant
}

type importer struct {
	roles   []role
	caveats []string
}

// Import converts opencode.json files and folders of Claude Code agents.
func Import(ctx context.Context, paths []string) (Imported, error) {
	var im importer
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir() || strings.HasSuffix(path, ".md"):
			err = im.readClaudeAgents(path)
		default:
			err = im.readOpenCode(path)
		}
		if err != nil {
			return Imported{}, err
		}
	}
	policy, err := rules.Compile(policyfile.Source{Files: map[string]string{ConfigFile: "config:\n  roles:\n" + im.render()}})
	if err != nil {
		return Imported{}, fmt.Errorf("the imported config would not load:\n%w", err)
	}
	for _, r := range im.roles {
		if err := im.compare(ctx, policy, r); err != nil {
			return Imported{}, err
		}
	}
	preset, err := policies.Preset("default")
	roles := im.render()
	return Imported{roles, strings.Replace(string(preset), anyRole, roles, 1), im.caveats}, err
}

const anyRole = `    "*": {}` + "\n"

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(textfile.NewReader(file))
	return string(text), err
}

func (im *importer) caveat(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(im.caveats, text) {
		im.caveats = append(im.caveats, text)
	}
}

func (im *importer) has(name string) bool {
	return slices.ContainsFunc(im.roles, func(r role) bool { return strings.EqualFold(r.name, name) })
}

func (im *importer) add(file string, r role) {
	if r.name = strings.TrimSpace(r.name); im.has(r.name) {
		im.caveat("role %q was imported already, so the one in %q is left out", r.name, file)
		return
	}
	im.roles = append(im.roles, r)
}

func (im *importer) render() string {
	var out strings.Builder
	for _, caveat := range im.caveats {
		fmt.Fprintf(&out, "    # Check: %s\n", caveat)
	}
	if !im.has("*") {
		out.WriteString(anyRole)
	}
	for _, r := range im.roles {
		grants := withoutOverridden(r.matrix)
		if len(grants) == 0 {
			fmt.Fprintf(&out, "    %s: {}\n", yamlKey(r.name))
			continue
		}
		fmt.Fprintf(&out, "    %s:\n      permission:\n", yamlKey(r.name))
		for len(grants) > 0 {
			tool := grants[0].tool
			own := slices.DeleteFunc(slices.Clone(grants), func(g grant) bool { return g.tool != tool })
			grants = slices.DeleteFunc(grants, func(g grant) bool { return g.tool == tool })
			if len(own) == 1 && own[0].pattern == "*" {
				fmt.Fprintf(&out, "        %s: %s\n", yamlKey(tool), own[0].effect)
				continue
			}
			fmt.Fprintf(&out, "        %s:\n", yamlKey(tool))
			for _, g := range own {
				fmt.Fprintf(&out, "          %s: %s\n", yamlKey(g.pattern), g.effect)
			}
		}
	}
	return out.String()
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
	yamlWord  = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

func yamlKey(key string) string {
	if plainWord.MatchString(key) && !yamlWord.MatchString(key) {
		return key
	}
	return strconv.Quote(key) // YAML has all of Go's escapes
}
