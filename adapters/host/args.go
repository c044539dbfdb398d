package host

import (
	"slices"
	"strings"
)

// Args is a host's command line, without the program.
type Args []string

// Flag is one use of an option, which takes up the arguments from Start to End.
type Flag struct {
	Value      string
	Start, End int
}

// Flags finds an option that takes a value, in any of its spellings.
func (a Args) Flags(names ...string) (found []Flag) {
	for i := 0; i < len(a) && a[i] != "--"; i++ {
		name, value, joined := strings.Cut(a[i], "=")
		switch {
		case len(name) > 2 && slices.Contains(names, name[:2]): // as in -Cdir
			found = append(found, Flag{a[i][2:], i, i + 1})
		case !slices.Contains(names, name):
		case joined:
			found = append(found, Flag{value, i, i + 1})
		case i+1 < len(a):
			found = append(found, Flag{a[i+1], i, i + 2})
			i++
		}
	}
	return found
}

// Last returns the last use of an option, or the zero Flag.
func (a Args) Last(names ...string) Flag {
	if found := a.Flags(names...); found != nil {
		return found[len(found)-1]
	}
	return Flag{}
}

// Has reports whether an option is given, with a value or without.
func (a Args) Has(names ...string) bool {
	return a.Which(names...) != ""
}

// Which returns the first of the options that is given, or "".
func (a Args) Which(names ...string) string {
	for _, arg := range a[:a.OptionsEnd()] {
		if name, _, _ := strings.Cut(arg, "="); slices.Contains(names, name) {
			return name
		}
	}
	return ""
}

// OptionsEnd returns the index of "--", or the length.
func (a Args) OptionsEnd() int {
	if i := slices.Index(a, "--"); i >= 0 {
		return i
	}
	return len(a)
}
