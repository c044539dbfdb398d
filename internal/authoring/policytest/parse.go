package policytest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
	"github.com/tmpolicy/tmpolicy/internal/base/yamlfile"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

// Scenarios are YAML, under an extension that stock OPA does not load as data.
const (
	scenarioExtension = ".scenario"
	scenarioVersion   = 1
)

type parser struct {
	file     string
	problems policyfile.Problems
}

// parseScenarios reads one scenario from each of a file's documents.
func parseScenarios(file, text string) (scenarios []scenario, problems policyfile.Problems) {
	p := &parser{file: file}
	documents, err := yamlfile.Parse(text)
	if err != nil {
		return nil, policyfile.Problems{policyfile.YAMLProblem(file, err)}
	}
	for _, document := range documents {
		if document.Content[0].Tag != "!!null" {
			scenarios = append(scenarios, p.scenario(document.Content[0]))
		}
	}
	if len(scenarios) == 0 {
		return nil, policyfile.Problems{{File: file, Line: 1, Message: "the file holds no scenario"}}
	}
	return scenarios, p.problems
}

func (p *parser) fail(node *yaml.Node, format string, args ...any) {
	p.problems = append(p.problems, policyfile.Problem{File: p.file, Line: node.Line, Message: fmt.Sprintf(format, args...)})
}

// fields returns a mapping's values by key, and refuses the keys that are not known.
func (p *parser) fields(node *yaml.Node, known ...string) map[string]*yaml.Node {
	if node.Alias != nil {
		node = node.Alias
	}
	fields := map[string]*yaml.Node{}
	if node.Kind != yaml.MappingNode {
		p.fail(node, "expected a mapping, with keys among: %s", strings.Join(known, ", "))
		return fields
	}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key := pair[0]; {
		case !slices.Contains(known, key.Value):
			p.fail(key, "unknown key %q%s", key.Value, suggest.HintOrList(key.Value, known))
		case fields[key.Value] != nil:
			p.fail(key, "%s is given twice; is a `-` or a `---` missing?", key.Value)
		default:
			fields[key.Value] = pair[1]
		}
	}
	return fields
}

// decision is fields for the parts of a decision, and for their items: a misspelt key that is to be absent would always pass.
func (p *parser) decision(node *yaml.Node, more ...string) map[string]*yaml.Node {
	fields := p.fields(node, slices.Sorted(slices.Values(slices.AppendSeq(more, maps.Keys(parts()))))...)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		items := []*yaml.Node{fields[key]}
		if fields[key].Kind == yaml.SequenceNode {
			items = fields[key].Content
		}
		for _, item := range items {
			if item.Kind == yaml.MappingNode && key == "shadow" {
				p.decision(item)
			} else if item.Kind == yaml.MappingNode && key != "args" {
				p.fields(item, parts()[key].keys...)
			}
		}
	}
	return fields
}

func (p *parser) scenario(node *yaml.Node) scenario {
	s, before := scenario{file: p.file, line: node.Line}, len(p.problems)
	fields := p.fields(node, "scenario", "steps", "version", "signals", "now")
	if version := fields["version"]; version != nil && version.Value != strconv.Itoa(scenarioVersion) {
		p.fail(version, "this build reads scenarios of version %d", scenarioVersion)
	}
	if len(p.problems) > before {
		return s
	}
	if fields["scenario"] == nil || fields["scenario"].Value == "" || fields["steps"] == nil || fields["steps"].Kind != yaml.SequenceNode {
		p.fail(node, "a scenario needs a name under `scenario` and a list under `steps`")
		return s
	}
	s.name = fields["scenario"].Value
	around := p.setting(setting{}, fields)
	for _, item := range fields["steps"].Content {
		s.steps = append(s.steps, p.step(item, around))
		around = s.steps[len(s.steps)-1].setting
	}
	if len(p.problems) == before && !slices.ContainsFunc(s.steps, func(s step) bool { return len(s.expect) > 0 }) {
		p.fail(node, "no step has an `expect`, so the scenario tests nothing")
	}
	return s
}

// setting returns what holds from here on: any signals and time that are given, and otherwise those from before.
func (p *parser) setting(before setting, fields map[string]*yaml.Node) setting {
	if node := fields["now"]; node != nil && !decodesAsTime(node.Value, &before.now) {
		p.fail(node, "write the time as 2027-03-01, or as 2027-03-01T09:30:00Z")
	}
	node := fields["signals"]
	if node == nil {
		return before
	}
	given := p.fields(node, "git", "home", "labels", "machine", "os", "user")
	if given["git"] != nil {
		p.fields(given["git"], "branch", "remote")
	}
	err := json.Unmarshal(p.json(node), &before.signals)
	if labels := given["labels"]; labels != nil && err == nil {
		before.signals.Labels = string(p.json(labels))
		err = json.Unmarshal(p.json(labels), new(map[string]string))
	}
	if err != nil {
		p.fail(node, "each signal and label must be text; quote it")
	}
	return before
}

func decodesAsTime(text string, into *time.Time) bool {
	return slices.ContainsFunc([]string{time.DateOnly, time.RFC3339}, func(layout string) bool {
		var err error
		*into, err = time.Parse(layout, text)
		return err == nil
	})
}

func (p *parser) step(node *yaml.Node, around setting) step {
	s, before := step{line: node.Line}, len(p.problems)
	fields := p.fields(node, "event", "expect", "signals", "now")
	s.setting = p.setting(around, fields)
	if fields["event"] == nil {
		if len(p.problems) == before {
			p.fail(node, "a step needs an `event`")
		}
		return s
	}
	var err error
	if s.event, err = engine.ParseEvent(p.json(fields["event"])); err != nil {
		p.fail(fields["event"], "%v", err)
	}
	if fields["expect"] == nil {
		return s
	}
	given := p.decision(fields["expect"], "shadow")
	for _, part := range append(slices.Sorted(maps.Keys(parts())), "shadow") {
		if node := given[part]; node != nil {
			want := expectation{part: part, line: node.Line}
			_ = json.Unmarshal(p.json(node), &want.value) // just encoded
			s.expect = append(s.expect, want)
		} else if len(given) == 0 && part != "shadow" {
			s.expect = append(s.expect, expectation{part: part, line: fields["expect"].Line})
		}
	}
	slices.SortStableFunc(s.expect, func(a, b expectation) int { return a.line - b.line })
	return s
}

func (p *parser) json(node *yaml.Node) []byte {
	var value any
	if err := node.Decode(&value); err != nil {
		p.problems = append(p.problems, policyfile.YAMLProblem(p.file, err))
		return []byte("null")
	}
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		p.fail(node, "this has no form in JSON; quote it")
		return []byte("null")
	}
	return text
}
