package scaffold

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/yamlfile"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

var (
	frontMatter = regexp.MustCompile(`(?s)\A---[ \t]*\n(.*?\n)---[ \t]*(\n|\z)`)
	topKey      = regexp.MustCompile(`^([^\s#:-][^:]*):`)
	aboutTools  = regexp.MustCompile(`(?i)tools?$|^permissions?$`)
	// A tool's name, with what it is narrowed to: Read, Agent(worker, tester), Bash(git diff:*).
	toolEntry = regexp.MustCompile(`([^\s,()]+)(?:\(([^)]*)\))?`)
)

// toolList is a YAML list, or one string of names.
type toolList []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *toolList) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*l = toolList{node.Value}
		return nil
	}
	return node.Decode((*[]string)(l))
}

type claudeAgent struct {
	Name       string   `yaml:"name"`
	Tools      toolList `yaml:"tools"`
	Disallowed toolList `yaml:"disallowedTools"`
}

func (im *importer) readClaudeAgents(dir string) error {
	found, start := false, dir
	if filepath.Ext(dir) != ".md" {
		start += string(filepath.Separator) // which follows a link to a folder
	}
	err := filepath.WalkDir(start, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(file) != ".md" {
			return err
		}
		text, err := readText(file)
		if err != nil {
			return err
		}
		header := frontMatter.FindStringSubmatch(strings.ReplaceAll(text, "\r\n", "\n"))
		if header == nil {
			im.caveat("%q has no front matter, so it is left out", file)
			return nil
		}
		var agent claudeAgent
		fields, unread := toolFields(header[1])
		for _, key := range unread {
			im.caveat("%q has %q, which is left out; only tools and disallowedTools are read", file, key)
		}
		if err := yamlfile.Unmarshal([]byte(fields), &agent); err != nil {
			return policyfile.YAMLProblem(file, err)
		}
		found = true
		grants := agent.grants()
		im.add(file, role{cmp.Or(agent.Name, strings.TrimSuffix(entry.Name(), ".md")), grants, grants})
		return nil
	})
	if err == nil && !found {
		return fmt.Errorf("%s has no agents to import; an agent is a .md file with front matter", dir)
	}
	return err
}

// toolFields blanks the other fields, since descriptions are often prose and no YAML. Lines keep their numbers.
// It names those of them that seem to be about tools too.
func toolFields(header string) (kept string, unread []string) {
	kept, wanted := "\n", false
	for line := range strings.Lines(header) {
		if key := topKey.FindStringSubmatch(line); key != nil {
			name := strings.Trim(key[1], `"' `)
			if wanted = slices.Contains([]string{"name", "tools", "disallowedTools"}, name); !wanted && aboutTools.MatchString(name) {
				unread = append(unread, name)
			}
		}
		if !wanted {
			line = "\n"
		}
		kept += strings.Replace(line, "tools: *\n", "tools: '*'\n", 1)
	}
	return kept, unread
}

func (a claudeAgent) grants() (grants []grant) {
	if a.Tools != nil {
		grants = append(grants, grant{"*", "*", engine.Deny})
	}
	grants = slices.Concat(grants, a.Tools.grants("allow"), a.Disallowed.grants(engine.Deny))
	// A matrix's edit speaks for these as well, which Claude Code lists by themselves.
	if slices.ContainsFunc(grants, func(g grant) bool { return g.tool == "Edit" }) {
		for _, tool := range []string{"Write", "NotebookEdit"} {
			if !slices.ContainsFunc(grants, func(g grant) bool { return g.tool == tool }) {
				grants = append(grants, grant{tool, "*", hostEffect(grants, tool, "")})
			}
		}
	}
	return grants
}

func (l toolList) grants(effect string) (grants []grant) {
	for _, entry := range toolEntry.FindAllStringSubmatch(strings.Join(l, ","), -1) {
		tool, patterns := entry[1], []string{cmp.Or(entry[2], "*")}
		if tool == "Agent" || tool == "Task" {
			patterns = strings.Split(patterns[0], ",")
		} else if strings.HasPrefix(tool, "mcp__") && strings.Count(tool, "__") == 1 && !strings.HasSuffix(tool, "*") {
			tool += "__*" // a whole server
		}
		for _, pattern := range patterns {
			if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
				pattern = prefix + " *"
			} else if domain, ok := strings.CutPrefix(pattern, "domain:"); ok {
				pattern = "https://" + domain + "/*"
			}
			grants = append(grants, grant{tool, strings.TrimPrefix(strings.TrimSpace(pattern), "./"), effect})
		}
	}
	return grants
}
