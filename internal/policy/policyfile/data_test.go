package policyfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDataThatWouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"config:\n  limits: {tree_total: 1,500}":           "2: the comma splits 1,500 in two",
		"config:\n  limits: {tree_total: 1,000}":           "2: the comma splits 1,000 in two",
		"config:\n  limits:\n    tree_total: 1,000":        "3: config.limits.tree_total: must be a whole number",
		"config:\n  limits:\n    depth: 010":               "3: 010 starts with a zero",
		"config:\n  limits:\n    depth: .inf":              "3: .inf has no form in JSON",
		"config:\n  limits:\n    depth:\u00a03\n  a: b: c": "3: a no-break space",
		"config:\n\tlimits: {}":                            "2: a tab indents this line",
		"config:\n  roles:\n    caf\xe9: {}":               "3: this is not UTF-8",
		"config:\n  split: {enabled: offf}":                `2: config.split.enabled: must be one of true, false, on, off, yes, no, 1, 0; did you mean "off"?`,
		"```yaml\nconfig: {}\n```":                         "1: this is a Markdown fence",
		"config:\n  roles:\n    *: {}":                     "3: YAML takes a key that starts with * for an alias",
		"config:\n  a: b\n  read: {*.env: deny}":           "3: YAML takes a key that starts with * for an alias",
		"config: &a\n  roles: *a":                          "2: this nests deeper than 64 levels",
		`{"config": {},` + "\n" + `"\u0063onfig": {}}`:     `2: mapping key "config" already defined at line 1`,
	} {
		if _, err := (Source{Files: files{"data.yaml": text}}).Data(); err == nil || !strings.HasPrefix(err.Error(), "data.yaml:"+want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestJSONDataKeepsItsEscapes(t *testing.T) {
	data, err := Source{Files: files{"data.json": `{"word": "\ud83d\ude00\/\"\\"}`}}.Data()
	if require.NoError(t, err); data["word"] != "\U0001F600/\"\\" {
		t.Errorf("got %q", data)
	}
}

func FuzzData(f *testing.F) {
	f.Add("config:\n  roles: &r {a: {permission: {edit: deny}}}\n  notes: [{id: a, text: 'b'}]\nx: {<<: *r}\n---\n")
	f.Add(`{"config": {"limits": {"depth": 1e1}, "mode": "\u0073hadow"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		data, problems := Source.Load(Source{Files: files{"data.yaml": text}})
		if data == nil {
			t.Error("no data, not even an empty object")
		}
		for _, problem := range problems {
			if problem.File != "data.yaml" || problem.Line < 1 || problem.Message == "" {
				t.Errorf("%#v has no place or no words", problem)
			}
		}
	})
}

type files = map[string]string
