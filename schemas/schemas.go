// Package schemas holds the published JSON Schemas, and turns their complaints into plain ones.
package schemas

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
)

var (
	//go:embed event.schema.json
	eventText string
	//go:embed config.schema.json
	configText string
	//go:embed output.schema.json
	outputText string
)

// The schemas of an event, of a policy folder's data, and of the sets that one rule defines.
var (
	Event  = newSchema(eventText, false)
	Config = newSchema(configText, true)
	Output = newSchema(outputText, false)
)

// Schema is a JSON Schema that is compiled when first used.
type Schema struct {
	Text string
	// anyCase says that people type the values, so a word of an enum may be in any letter case.
	anyCase  bool
	compiled func() *jsonschema.Schema
}

func newSchema(text string, anyCase bool) Schema {
	return Schema{text, anyCase, sync.OnceValue(func() *jsonschema.Schema {
		compiler := jsonschema.NewCompiler()
		compiler.ExtractAnnotations = true
		if err := compiler.AddResource("urn:tmpolicy", strings.NewReader(text)); err != nil {
			panic(err)
		}
		return compiler.MustCompile("urn:tmpolicy")
	})}
}

// Violation is one way in which a value breaks a schema.
type Violation struct {
	Path    []string
	Message string
}

func (v Violation) Error() string {
	if len(v.Path) == 0 {
		return v.Message
	}
	return strings.Join(v.Path, ".") + ": " + v.Message
}

// Check returns the violations in a decoded JSON value, sorted by path.
func (s Schema) Check(value any) []Violation {
	err := s.compiled().Validate(value)
	if err == nil {
		return nil
	}
	failure, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []Violation{{Message: err.Error()}}
	}
	violations := s.leaves(failure, value)
	slices.SortFunc(violations, func(a, b Violation) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
	})
	return violations
}

// Fields returns the property names of the object at a path of properties, or of the items of the array there.
func (s Schema) Fields(at ...string) []string {
	schema := s.compiled()
	for _, name := range at {
		if schema = schema.Properties[name]; schema == nil {
			return nil
		}
		schema = cmp.Or(schema.Ref, schema)
	}
	if items, isArray := schema.Items.(*jsonschema.Schema); isArray {
		schema = items
	}
	return slices.Sorted(maps.Keys(schema.Properties))
}

func (s Schema) leaves(failure *jsonschema.ValidationError, root any) (found []Violation) {
	for _, cause := range failure.Causes {
		found = append(found, s.leaves(cause, root)...)
	}
	if len(failure.Causes) > 0 {
		return found
	}
	at := segments(failure.InstanceLocation)
	schema, value := s.holderOf(failure.KeywordLocation), valueAt(root, at)
	message := failure.Message
	switch path.Base(failure.KeywordLocation) {
	case "additionalProperties":
		return unknownKeys(schema, value, at)
	case "enum":
		if word, isText := value.(string); isText && s.anyCase && slices.Contains(schema.Enum, any(strings.ToLower(word))) {
			return nil
		}
		message = notOneOf(schema, value)
	case "pattern":
		message = "must be " + schema.Title
	case "required":
		message = strings.Replace(message, "missing properties:", "missing field", 1)
	}
	return []Violation{{at, message}}
}

func unknownKeys(schema *jsonschema.Schema, value any, at []string) (found []Violation) {
	known := slices.Sorted(maps.Keys(schema.Properties))
	object, _ := value.(map[string]any)
	for key := range object {
		if !slices.Contains(known, key) {
			found = append(found, Violation{append(slices.Clone(at), key), "unknown key" + suggest.Hint(key, known)})
		}
	}
	return found
}

func notOneOf(schema *jsonschema.Schema, value any) string {
	var allowed []string
	for _, option := range schema.Enum {
		if word := fmt.Sprint(option); !slices.Contains(allowed, word) {
			allowed = append(allowed, word)
		}
	}
	return "must be one of " + strings.Join(allowed, ", ") + suggest.Hint(fmt.Sprint(value), allowed)
}
