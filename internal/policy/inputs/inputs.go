// Package inputs reads the input table, which says what each field of a rule's input is.
package inputs

import (
	"maps"
	"slices"
	"sync"

	"github.com/tmpolicy/tmpolicy/policies"
)

// Row is a row of policies/tmpolicy/lib/inputs. docs/architecture.md explains the columns.
type Row struct {
	From   string   `json:"from"`
	On     []string `json:"on"`
	Recurs bool     `json:"recurs"`
	Safe   bool     `json:"safe"`
}

// Table returns the rows by the field's name. It must not be changed.
var Table = sync.OnceValue(func() map[string]Row { return policies.Constant[map[string]Row]("inputs", "table") })

// Names lists the fields.
func Names() []string {
	return slices.Sorted(maps.Keys(Table()))
}

// IsKnown reports whether a field has a row.
func IsKnown(name string) bool {
	return Table()[name].From != ""
}

// IsAdded reports whether the engine supplies a field, so that a client must not.
func IsAdded(name string) bool {
	return Table()[name].From == "engine"
}

// IsOneOff reports whether a field differs at each event, so that nothing that reads it is worth remembering.
func IsOneOff(name string) bool {
	row, known := Table()[name]
	return known && !row.Recurs
}
