package schemas

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

// segments splits a JSON pointer as the validator writes it, percent-encoded.
func segments(pointer string) []string {
	parts := strings.Split(pointer, "/")[1:]
	for i, part := range parts {
		if plain, err := url.PathUnescape(part); err == nil {
			parts[i] = unescapePointer.Replace(plain)
		}
	}
	return parts
}

func valueAt(value any, at []string) any {
	for _, step := range at {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			index, _ := strconv.Atoi(step) // the validator just visited it
			value = container[index]
		}
	}
	return value
}

// holderOf returns the subschema that holds the keyword at a location.
func (s Schema) holderOf(keywordLocation string) *jsonschema.Schema {
	schema, steps := s.compiled(), segments(keywordLocation)
	for i := 0; i < len(steps)-1; i++ {
		switch steps[i] {
		case "properties":
			i++
			schema = schema.Properties[steps[i]]
		case "additionalProperties":
			schema = schema.AdditionalProperties.(*jsonschema.Schema)
		case "items":
			schema = schema.Items.(*jsonschema.Schema)
		case "$ref":
			schema = schema.Ref
		case "then":
			schema = schema.Then
		case "else":
			schema = schema.Else
		}
	}
	return schema
}
