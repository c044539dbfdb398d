package table

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tmpolicy/tmpolicy/schemas"
)

// The values that a row's fields accept. Package actions has code for each.
var (
	Grammars = []string{
		"alias", "cd", "eval", "exit", "export", "fd", "find", "git", "parallel", "popd", "pushd", "read", "sed", "set", "shift",
		"shopt", "source", "trap", "unset", "xargs", "same-shell", "start-process",
	}
	Outputs  = []string{"basename", "cwd", "decoded", "dirname", "format", "input", "inside", "join", "lines", "listing", "name", "path", "program", "temp", "top", "unknown", "words"}
	dialects = []string{"posix", "powershell", "cmd"}

	ruleKeys = []string{"first", "each", "last", "after_dashes", "add", "input", "default", "suffix", "prints", "also", "dry", "recast"}
	rowKeys  = append([]string{"aliases", "is", "grammar", "dialect", "risky", "hooks", "options", "commands", "when"}, ruleKeys...)
	caseKeys = append([]string{"any", "unless"}, ruleKeys...)
)

// decoder adds YAML to rows. It only ever adds, so a team's row keeps what the built-in one knows.
type decoder struct {
	at     []string
	faults []error
}

func (d *decoder) check(err error) {
	if err != nil {
		d.faults = append(d.faults, schemas.Violation{Path: slices.Clone(d.at), Message: err.Error()})
	}
}

// fields yields the entries of a mapping, and keeps the path up to date for errors.
func (d *decoder) fields(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		if node.Kind != yaml.MappingNode {
			d.check(errors.New("must be an object"))
			return
		}
		for i := 0; i+1 < len(node.Content); i += 2 {
			d.at = append(d.at, node.Content[i].Value)
			more := yield(node.Content[i].Value, cmp.Or(node.Content[i+1].Alias, node.Content[i+1]))
			d.at = d.at[:len(d.at)-1]
			if !more {
				return
			}
		}
	}
}

func (d *decoder) text(node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode || node.Tag != "!!str" {
		d.check(errors.New("must be a string"))
		return ""
	}
	return node.Value
}

// words reads a string of words, or a list of such strings.
func (d *decoder) words(node *yaml.Node) (words []string) {
	if node.Kind != yaml.SequenceNode {
		return strings.Fields(d.text(node))
	}
	for _, item := range node.Content {
		words = append(words, strings.Fields(d.text(cmp.Or(item.Alias, item)))...)
	}
	return words
}

func (d *decoder) oneOf(node *yaml.Node, what string, known []string) string {
	if !slices.Contains(known, node.Value) {
		d.check(unknown(what, node.Value, known))
	}
	return node.Value
}

func (d *decoder) role(text string) Role {
	role, err := parseRole(text)
	d.check(err)
	return role
}

func (d *decoder) roles(roles map[string]Role, node *yaml.Node) map[string]Role {
	if roles == nil {
		roles = map[string]Role{}
	}
	for names, value := range d.fields(node) {
		for name := range strings.FieldsSeq(names) {
			roles[name] |= d.role(d.text(value))
		}
	}
	return roles
}

func (d *decoder) regexp(node *yaml.Node) *regexp.Regexp {
	expression, err := regexp.Compile(d.text(node))
	d.check(err)
	return expression
}

// row returns old, which may be nil, with a node's fields added.
func (d *decoder) row(old *Row, name string, traits Trait, node *yaml.Node) *Row {
	row := &Row{Name: name, Traits: traits}
	if old != nil {
		row = old.clone()
	}
	for key, value := range d.fields(node) {
		switch key {
		case "aliases":
			row.Aliases = append(row.Aliases, d.words(value)...)
		case "is":
			for _, word := range d.words(value) {
				trait, err := named(traitNames, word, "trait")
				d.check(err)
				row.Traits |= trait
			}
		case "grammar":
			row.Grammar = d.oneOf(value, key, Grammars)
		case "dialect":
			row.Dialect = d.oneOf(value, key, dialects)
		case "risky":
			row.Risky = d.regexp(value)
		case "hooks":
			row.Hooks = append(row.Hooks, d.words(value)...)
		case "options":
			for _, word := range d.words(value) {
				d.option(row, word)
			}
		case "commands":
			d.commands(row, value)
		case "when":
			d.cases(row, value)
		default:
			d.rule(&row.Rule, key, value, rowKeys)
		}
	}
	return row
}

func (d *decoder) commands(row *Row, node *yaml.Node) {
	if row.Commands == nil {
		row.Commands = map[string]*Row{}
	}
	for names, value := range d.fields(node) {
		for name := range strings.FieldsSeq(names) {
			command := d.row(row.Commands[name], name, 0, value)
			row.Commands[command.Name] = command
			for _, alias := range command.Aliases {
				row.Commands[alias] = command
			}
		}
	}
}

func (d *decoder) cases(row *Row, node *yaml.Node) {
	if node.Kind != yaml.SequenceNode {
		d.check(errors.New("must be a list"))
		return
	}
	for i, item := range node.Content {
		d.at = append(d.at, fmt.Sprint(i))
		var c Case
		for key, value := range d.fields(item) {
			switch key {
			case "any":
				c.Any = d.words(value)
			case "unless":
				c.Unless = d.words(value)
			default:
				d.rule(&c.Rule, key, value, caseKeys)
			}
		}
		if c.Any == nil && c.Unless == nil {
			d.check(errors.New(`needs "any" or "unless"`))
		}
		row.When = append(row.When, c)
		d.at = d.at[:len(d.at)-1]
	}
}

func (d *decoder) rule(rule *Rule, key string, value *yaml.Node, known []string) {
	switch key {
	case "first":
		if rule.First == nil {
			rule.First = []Role{}
		}
		for i, word := range d.words(value) {
			if i == len(rule.First) {
				rule.First = append(rule.First, 0)
			}
			rule.First[i] |= d.role(word)
		}
	case "each":
		rule.Each |= d.role(d.text(value))
	case "last":
		rule.Last |= d.role(d.text(value))
	case "after_dashes":
		rule.AfterDashes |= d.role(d.text(value))
	case "add":
		rule.Add |= d.role(d.text(value))
	case "input":
		rule.Input |= d.role(d.text(value))
	case "default":
		rule.Default = d.text(value)
	case "suffix":
		rule.Suffix = d.text(value)
	case "prints":
		rule.Prints = d.oneOf(value, "output", Outputs)
	case "dry":
		if value.Tag != "!!bool" {
			d.check(errors.New("must be true or false"))
		}
		rule.Dry = value.Value == "true"
	case "recast":
		rule.Recast = d.roles(rule.Recast, value)
	case "also":
		if rule.Also == nil {
			rule.Also = []Fixed{}
		}
		for _, word := range d.words(value) {
			role, path, found := strings.Cut(word, "=")
			if !found {
				d.check(fmt.Errorf("%q must be ROLE=PATH", word))
			}
			rule.Also = append(rule.Also, Fixed{d.role(role), path})
		}
	default:
		d.check(unknown("key", key, known))
	}
}

// option reads "-o|--output=write". The last spelling is the one name, unless the option is known already.
func (d *decoder) option(row *Row, word string) {
	names, value, takes := strings.Cut(word, "=")
	option := &Option{Spellings: strings.Split(names, "|")}
	option.Name = option.Spellings[len(option.Spellings)-1]
	if takes {
		option.Takes = 1
		if rest, ok := strings.CutPrefix(value, "="); ok {
			option.Takes, value = 2, rest
		} else if rest, ok := strings.CutPrefix(value, "?"); ok {
			option.Takes, option.Optional, value = 0, true, rest
		}
		if value != "" {
			option.Role = d.role(value)
		}
	}
	key := func(spelling string) string {
		if row.Traits.Has(Cmdlet | Slash) {
			return strings.ToLower(spelling)
		}
		return spelling
	}
	for _, spelling := range option.Spellings {
		if len(spelling) < 2 || !strings.ContainsRune("-+/", rune(spelling[0])) {
			d.check(fmt.Errorf("%q is not an option, such as -o|--output=write", word))
			return
		}
		if old := row.Options[key(spelling)]; old != nil {
			option.Name, option.Role = old.Name, option.Role|old.Role
			option.Takes, option.Optional = max(option.Takes, old.Takes), option.Optional || old.Optional
			option.Spellings = slices.Compact(slices.Sorted(slices.Values(slices.Concat(option.Spellings, old.Spellings))))
		}
	}
	if row.Options == nil {
		row.Options = map[string]*Option{}
	}
	for _, spelling := range option.Spellings {
		row.Options[key(spelling)] = option
	}
}
