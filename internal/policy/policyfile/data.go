package policyfile

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
	"go.yaml.in/yaml/v3"

	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
	"github.com/tmpolicy/tmpolicy/internal/base/yamlfile"
	"github.com/tmpolicy/tmpolicy/schemas"
)

// dataFile is one YAML or JSON file, with the syntax tree that gives its lines.
type dataFile struct {
	name  string
	tree  *yaml.Node
	value map[string]any
}

// Load merges the folder's data files as stock OPA would, and checks the config.
func (s Source) Load() (ast.Object, Problems) {
	data := ast.NewObject()
	var problems Problems
	for _, name := range s.Names() {
		if !isData(name) {
			continue
		}
		file, err := parseData(name, s.Files[name])
		if err != nil {
			problems = append(problems, YAMLProblem(name, err))
			continue
		}
		problems = append(problems, file.check(s)...)
		merged, ok := data.Merge(ast.MustInterfaceToValue(file.value).(ast.Object))
		if !ok {
			problems = append(problems, Problem{name, 1, "sets a key that another data file sets too"})
			continue
		}
		data = merged
	}
	return data, problems
}

func parseData(name, text string) (dataFile, error) {
	file := dataFile{name: name}
	var err error
	if file.tree, err = yamlfile.ParseOne(asYAML(text)); err != nil {
		return file, err
	} else if file.tree == nil {
		// Taken as "no rules", a file caught half-saved would lift every restriction.
		return file, errors.New("line 1: the file is empty; for an empty config write `config: {}`")
	}

	var value any
	if err := util.Unmarshal([]byte(text), &value); err != nil {
		return file, err
	}
	if dir := path.Dir(name); dir != "." {
		for _, key := range slices.Backward(strings.Split(dir, "/")) {
			value = map[string]any{key: value}
		}
	}
	var isObject bool
	if file.value, isObject = value.(map[string]any); !isObject {
		return file, errors.New("line 1: the file must hold a mapping, such as `config: {}`")
	}
	return file, nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// asYAML respells the strings in JSON, since YAML lacks some of its escapes, such as those of an emoji.
func asYAML(text string) string {
	if !strings.Contains(text, `\`) || !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return text
	}
	return jsonString.ReplaceAllStringFunc(text, func(quoted string) string {
		content, _ := jsontext.AppendUnquote(nil, quoted) // it is valid
		return strconv.Quote(string(content))
	})
}

var yamlLine = regexp.MustCompile(`(?s)^.*?line (\d+): `)

// YAMLProblem gives an error of the YAML decoder its place.
func YAMLProblem(name string, err error) Problem {
	problem := Problem{File: name, Line: 1, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if match := yamlLine.FindStringSubmatch(problem.Message); match != nil {
		problem.Line, _ = strconv.Atoi(match[1]) // digits only
		problem.Message = problem.Message[len(match[0]):]
	}
	return problem
}

func (f dataFile) check(source Source) (problems Problems) {
	violations := schemas.Config.Check(f.value)
	settings := schemas.Config.Fields("config")
	unknown := func(message string, at ...string) {
		violations = append(violations, schemas.Violation{Path: at, Message: message})
	}
	for _, key := range slices.Sorted(maps.Keys(f.value)) {
		switch {
		case key == "graph" || key == "tmpolicy":
			unknown("this name is reserved", key)
		case key == "config" || source.mentions(key):
		case slices.Contains(settings, key):
			unknown("belongs under `config:`", key)
		case suggest.Hint(key, []string{"config"}) != "":
			unknown("unknown key"+suggest.Hint(key, []string{"config"}), key)
		}
	}
	config, _ := f.value["config"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if !slices.Contains(settings, key) && !source.mentions(key) {
			unknown("unknown key, which no rule reads"+suggest.Hint(key, settings), "config", key)
		}
	}
	for _, violation := range violations {
		problems = append(problems, Problem{f.name, f.lineOf(violation.Path), violation.Error()})
	}
	return problems
}

// mentions reports whether any of the team's rules could be reading a key.
func (s Source) mentions(key string) bool {
	use := regexp.MustCompile(`[."]` + regexp.QuoteMeta(key) + `([^\pL\pN_]|$)`)
	for name, text := range s.Files {
		if isModule(name) && use.MatchString(text) {
			return true
		}
	}
	return false
}

// lineOf returns the line of the value at a path in data, or of the nearest that holds it.
func (f dataFile) lineOf(at []string) int {
	node, line := f.tree.Content[0], 1
	for _, step := range at[min(len(at), strings.Count(f.name, "/")):] {
		key, value := childOf(node, step)
		if value == nil {
			break
		}
		node, line = value, key.Line
	}
	return line
}

func childOf(node *yaml.Node, step string) (key, value *yaml.Node) {
	if index, err := strconv.Atoi(step); err == nil && node.Kind == yaml.SequenceNode && index < len(node.Content) {
		return node.Content[index], node.Content[index]
	}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}

// Locate puts a message at the line of the data file that has most of a path.
func (s Source) Locate(at []string, message string) Problem {
	problem, deepest := Problem{Message: message}, 0
	for _, name := range s.Names() {
		if !isData(name) {
			continue
		}
		if file, err := parseData(name, s.Files[name]); err == nil && file.depthOf(at) > deepest {
			problem.File, problem.Line, deepest = name, file.lineOf(at), file.depthOf(at)
		}
	}
	return problem
}

// depthOf counts the keys at the start of a path that the file has.
func (f dataFile) depthOf(at []string) int {
	var value any = f.value
	for depth, key := range at {
		object, _ := value.(map[string]any)
		if value = object[key]; value == nil {
			return depth
		}
	}
	return len(at)
}

// StrayConfigs finds a config in a subfolder, which OPA loads below that folder's name, where no rule reads it.
func (s Source) StrayConfigs() (problems Problems) {
	for _, name := range s.Names() {
		at := strings.Split(path.Dir(name)+"/config", "/")
		if !isData(name) || at[0] == "." || s.mentions(at[0]) {
			continue
		}
		if file, err := parseData(name, s.Files[name]); err == nil && file.depthOf(at) == len(at) {
			message := fmt.Sprintf("this is data.%s, which no rule reads; move the file to the top of the policy folder", strings.Join(at, "."))
			problems = append(problems, Problem{name, file.lineOf(at), message})
		}
	}
	return problems
}
