package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// The file is text, since the hook client links this package. After its first line it has a folder on each.
const (
	trustFile   = "trusted"
	trustHeader = "tmpolicy trusted folders, format 1"
)

// Trusted lists the project folders that may rewrite calls.
func (h Home) Trusted() ([]string, error) {
	text, err := os.ReadFile(h.File(trustFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines := strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' || c == '\r' })
	if len(lines) == 0 || lines[0] != trustHeader {
		return nil, fmt.Errorf("%s:1: this build reads only %q; upgrade tmpolicy, or delete the file", h.File(trustFile), trustHeader)
	}
	return lines[1:], nil
}

// Trusts reports whether a folder is one of those, under any of its names.
func (h Home) Trusts(dir string) bool {
	trusted, _ := h.Trusted() // a list that cannot be read trusts nothing
	return slices.ContainsFunc(trusted, func(other string) bool { return IsSameFolder(dir, other) })
}

// TrustFile returns the name of the file that lists some folders as trusted, and its text.
func (h Home) TrustFile(dirs []string) (name, text string) {
	return h.File(trustFile), strings.Join(append([]string{trustHeader}, dirs...), "\n") + "\n"
}

// IsSameFolder reports whether two paths lead to one folder.
func IsSameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return a == b || firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
