package launch

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// flag is one use of an option in the host's arguments, which it takes up from start to end.
type flag struct {
	value      string
	start, end int
}

// flagsNamed finds an option that takes a value, in any of its spellings.
func flagsNamed(args []string, names ...string) (found []flag) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			found = append(found, flag{value, i, i + 1})
		case i+1 < len(args):
			found = append(found, flag{args[i+1], i, i + 2})
			i++
		}
	}
	return found
}

func lastValue(args []string, names ...string) (value string) {
	for _, found := range flagsNamed(args, names...) {
		value = found.value
	}
	return value
}

func hasSwitch(args []string, names ...string) bool {
	return slices.ContainsFunc(args[:optionsEnd(args)], func(arg string) bool { return slices.Contains(names, arg) })
}

func optionsEnd(args []string) int {
	if i := slices.Index(args, "--"); i >= 0 {
		return i
	}
	return len(args)
}

// readIfThere returns nil for a file that does not exist.
func readIfThere(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return text, err
}
