// Package conformance runs the vectors of the three original plugins through the engine.
package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

// outcome is all that a case observes, by label. What is absent or false has no entry.
type outcome map[string]string

func (o outcome) set(label, value string) {
	if o[label] = value; value == "" {
		delete(o, label)
	}
}

func (o outcome) flag(label string, holds bool) {
	if holds {
		o[label] = "yes"
	}
}

func (o outcome) count(label string, n int) {
	if n != 0 {
		o[label] = fmt.Sprint(n)
	}
}

func at(step int, label string) string {
	return fmt.Sprintf("%d %s", step, label)
}

// difference replaces part of the original's outcome with ours. An empty value removes the entry.
type difference struct {
	Name string   `json:"name"`
	Why  []string `json:"why"`
	Ours outcome  `json:"ours"`
}

type named struct {
	Name string `json:"name"`
}

func (n named) name() string { return n.Name }

// conform runs every case of a vector file. Ours must be the original's outcome, but for the listed differences.
func conform[C interface{ name() string }](t *testing.T, file string, run func(*testing.T, C) (original, ours outcome)) {
	t.Parallel()
	listed := map[string][]difference{}
	for _, d := range readLines[difference](t, "differences", file) {
		listed[d.Name] = append(listed[d.Name], d)
	}
	cases := readLines[C](t, "vectors", file)
	if len(cases) == 0 {
		t.Fatalf("%s has no cases", file)
	}
	for _, c := range cases {
		differences := listed[c.name()]
		delete(listed, c.name())
		t.Run(c.name(), func(t *testing.T) {
			want, ours := run(t, c)
			for _, d := range differences {
				d.applyTo(t, want)
			}
			if !maps.Equal(ours, want) {
				t.Errorf("unexplained difference:\n got %q\nwant %q", ours, want)
			}
		})
	}
	for name := range listed {
		t.Errorf("%s is listed as different, but there is no such case", name)
	}
}

func (d difference) applyTo(t *testing.T, want outcome) {
	if len(d.Why) == 0 || len(d.Ours) == 0 {
		t.Errorf("a difference needs a reason and a value: %v", d)
	}
	for _, why := range d.Why {
		if !slices.Contains(reasons(t), why) {
			t.Errorf("README.md does not explain %q", why)
		}
	}
	for label, value := range d.Ours {
		if want[label] == value {
			t.Errorf("%q is listed as different, but the original has %q too", label, value)
		}
		want.set(label, value)
	}
}

// reasons returns the deliberate differences, which are the rows of the README's table that start with code.
func reasons(t *testing.T) (names []string) {
	for line := range strings.Lines(string(must(os.ReadFile("README.md"))(t))) {
		if row, ok := strings.CutPrefix(line, "| `"); ok {
			name, _, _ := strings.Cut(row, "`")
			names = append(names, name)
		}
	}
	return names
}

func TestEveryReasonExplainsSomeCase(t *testing.T) {
	used, differing := map[string]bool{}, map[string]bool{}
	for _, file := range must(os.ReadDir("testdata/differences"))(t) {
		for _, d := range readLines[difference](t, "differences", strings.TrimSuffix(file.Name(), ".jsonl")) {
			differing[file.Name()+d.Name] = true
			for _, why := range d.Why {
				used[why] = true
			}
		}
	}
	if got, want := slices.Sorted(maps.Keys(used)), slices.Sorted(slices.Values(reasons(t))); !slices.Equal(got, want) {
		t.Errorf("the cases give %q, and README.md explains %q", got, want)
	}
	require.Contains(t, string(must(os.ReadFile("README.md"))(t)), fmt.Sprintf("In %d of them", len(differing)))
}

// readLines returns nothing for a file that does not exist.
func readLines[T any](t *testing.T, dir, file string) (values []T) {
	text, err := os.ReadFile(filepath.Join("testdata", dir, file+".jsonl"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	for line := range bytes.Lines(text) {
		var value T
		if err := json.Unmarshal(line, &value); err != nil {
			t.Fatalf("%s/%s: %v", dir, file, err)
		}
		values = append(values, value)
	}
	return values
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}
