// Package table loads the program table, and reads a command's words by its row.
package table

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
)

// Table holds rows by name. It does not change once loaded.
type Table struct {
	// Programs, Cmdlets and Cmd hold a row under its name and its aliases. The last two are keyed in lower case.
	Programs, Cmdlets, Cmd map[string]*Row
	// Tools is keyed in lower case.
	Tools   map[string]*Tool
	Guesses Guesses
	// SystemFolders are where a system's own programs are. A "*" stands for one name.
	SystemFolders []string
	// Hijackers are the variables that change which code a program's name stands for.
	Hijackers []string
}

var sections = []string{"programs", "cmdlets", "cmd", "tools", "guesses", "system_folders", "hijackers"}

// Load reads every file in a folder.
func Load(folder fs.FS) (*Table, error) {
	t := &Table{Programs: map[string]*Row{}, Cmdlets: map[string]*Row{}, Cmd: map[string]*Row{}, Tools: map[string]*Tool{}}
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	// Reading YAML is most of the time that a daemon's first call waits for this.
	documents := make([]yaml.Node, len(entries))
	var group errgroup.Group
	for i, entry := range entries {
		group.Go(func() error {
			text, err := fs.ReadFile(folder, entry.Name())
			if err = cmp.Or(err, yaml.Unmarshal(text, &documents[i])); err != nil {
				return fmt.Errorf("%s: %w", entry.Name(), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, entry := range entries {
		if err := t.add(&documents[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
	}
	return t, nil
}

// With returns a table that also has the rows of a JSON object. Each fault is a schemas.Violation.
func (t *Table) With(rows []byte) (*Table, error) {
	// Encoding again removes the escapes and white space that JSON has and YAML lacks.
	var value any
	if err := json.Unmarshal(rows, &value); err != nil {
		return nil, fmt.Errorf("the rows are not JSON: %w", err)
	}
	if value == nil {
		return t, nil
	}
	plain, _ := json.Marshal(value) // it came from JSON
	var document yaml.Node
	if err := yaml.Unmarshal(plain, &document); err != nil {
		return nil, err
	}
	c := *t
	c.Programs, c.Cmdlets, c.Cmd, c.Tools = maps.Clone(t.Programs), maps.Clone(t.Cmdlets), maps.Clone(t.Cmd), maps.Clone(t.Tools)
	c.SystemFolders, c.Hijackers = slices.Clip(t.SystemFolders), slices.Clip(t.Hijackers)
	if err := c.add(&document); err != nil {
		return nil, err
	}
	return &c, nil
}

func (t *Table) add(document *yaml.Node) error {
	var d decoder
	for key, value := range d.fields(document.Content[0]) {
		if value.Tag == "!!null" {
			continue
		}
		switch key {
		case "programs":
			d.rows(t.Programs, 0, value)
		case "cmdlets":
			d.rows(t.Cmdlets, Cmdlet, value)
		case "cmd":
			d.rows(t.Cmd, Slash, value)
		case "tools":
			for names, row := range d.fields(value) {
				for name := range strings.FieldsSeq(strings.ToLower(names)) {
					t.Tools[name] = d.tool(t.Tools[name], row)
				}
			}
		case "guesses":
			d.guesses(&t.Guesses, value)
		case "system_folders":
			for _, item := range value.Content {
				t.SystemFolders = append(t.SystemFolders, d.text(item))
			}
		case "hijackers":
			t.Hijackers = append(t.Hijackers, d.words(value)...)
		default:
			d.check(unknown("key", key, sections))
		}
	}
	return errors.Join(d.faults...)
}

// rows reads one section. A key may name several programs that behave alike.
func (d *decoder) rows(rows map[string]*Row, traits Trait, node *yaml.Node) {
	key := func(name string) string {
		if traits != 0 {
			return strings.ToLower(name)
		}
		return name
	}
	for names, value := range d.fields(node) {
		var shared *Row
		for name := range strings.FieldsSeq(names) {
			var row *Row
			if old := rows[key(name)]; old != nil {
				row = d.row(old, name, traits, value)
			} else {
				if shared == nil {
					shared = d.row(nil, name, traits, value)
				}
				row = new(*shared)
				row.Name = name
			}
			rows[key(row.Name)] = row
			for _, alias := range row.Aliases {
				rows[key(alias)] = row
			}
		}
	}
}

func (d *decoder) tool(old *Tool, node *yaml.Node) *Tool {
	tool := &Tool{When: map[string]map[string]Role{}}
	if old != nil {
		*tool = *old
		tool.Arguments, tool.When, tool.WindowsShell = maps.Clone(old.Arguments), maps.Clone(old.When), slices.Clip(old.WindowsShell)
	}
	for key, value := range d.fields(node) {
		switch key {
		case "arguments":
			tool.Arguments = d.roles(tool.Arguments, value)
		case "default":
			tool.Default = d.text(value)
		case "dialect":
			tool.Dialect = d.oneOf(value, key, dialects)
		case "windows_shell":
			tool.WindowsShell = append(tool.WindowsShell, d.words(value)...)
		case "when":
			for condition, roles := range d.fields(value) {
				if !strings.Contains(condition, "=") {
					d.check(errors.New("must be NAME=VALUE"))
				}
				tool.When[condition] = d.roles(maps.Clone(tool.When[condition]), roles)
			}
		default:
			d.check(unknown("key", key, []string{"arguments", "default", "dialect", "windows_shell", "when"}))
		}
	}
	return tool
}

func (d *decoder) guesses(g *Guesses, node *yaml.Node) {
	fields := map[string]**regexp.Regexp{
		"paths": &g.Paths, "maybe_paths": &g.MaybePaths, "folders": &g.Folders, "commands": &g.Commands, "patches": &g.Patches, "urls": &g.URLs,
		"reads": &g.Reads, "writes": &g.Writes, "fetches": &g.Fetches,
	}
	for key, value := range d.fields(node) {
		field, err := named(fields, key, "key")
		if d.check(err); err != nil {
			continue
		}
		if *field != nil {
			value.Value = (*field).String() + "|" + value.Value
		}
		*field = d.regexp(value)
	}
}
