package table

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/base/suggest"
)

// Role says what a program does with a word. A row writes it as names joined by "+".
type Role uint64

// The roles, which docs/actions.md describes.
const (
	Text Role = 1 << iota
	Read
	Write
	Delete
	Fetch
	Tree
	Partial
	Moved
	Quiet
	Source
	Dest
	Folder
	Contents
	Link
	Exists
	Pathspec
	Revision
	Remote
	Upload
	Download
	Into
	Filter
	Suffix
	Cd
	Top
	Script
	Code
	Shell
	Command
	Line
	Patch
	Setting
	Keyed
	Base64

	// Access holds the roles that touch a file.
	Access = Read | Write | Delete
	// Runs holds the roles after which the remaining words belong to another program.
	Runs = Command | Line | Script | Shell
)

var roleNames = map[string]Role{
	"text": Text, "read": Read, "write": Write, "delete": Delete, "fetch": Fetch, "tree": Tree, "partial": Partial,
	"moved": Moved, "quiet": Quiet, "source": Source, "dest": Dest, "folder": Folder, "contents": Contents, "link": Link,
	"exists": Exists, "pathspec": Pathspec, "revision": Revision, "remote": Remote, "upload": Upload,
	"download": Download, "into": Into, "filter": Filter, "suffix": Suffix, "cd": Cd, "top": Top, "script": Script,
	"code": Code, "shell": Shell, "command": Command, "line": Line, "patch": Patch, "setting": Setting, "keyed": Keyed,
	"base64": Base64,
}

// Has reports whether the role holds any of some others.
func (r Role) Has(some Role) bool { return r&some != 0 }

func parseRole(text string) (role Role, err error) {
	for name := range strings.SplitSeq(text, "+") {
		bit, err := named(roleNames, name, "role")
		if err != nil {
			return 0, err
		}
		role |= bit
	}
	return role, nil
}

// Trait is a fact about a program, or about the way it reads its options.
type Trait uint32

// The traits, which docs/actions.md describes.
const (
	Wrapper Trait = 1 << iota
	Runner
	Elsewhere
	Builtin
	Test
	Assigns
	Abbreviates
	Ordered
	SingleDash
	Local
	Bundled
	Plus
	Plain
	Cmdlet
	Slash
	Negates
	Forwards

	// inherited holds the traits that pass from a program to its subcommands.
	inherited = Abbreviates | SingleDash | Cmdlet | Slash | Negates
)

var traitNames = map[string]Trait{
	"wrapper": Wrapper, "runner": Runner, "remote": Elsewhere, "builtin": Builtin, "test": Test, "assigns": Assigns,
	"abbreviates": Abbreviates, "ordered": Ordered, "single-dash": SingleDash, "local": Local, "bundled": Bundled,
	"plus": Plus, "plain": Plain, "cmdlet": Cmdlet, "slash": Slash, "negates": Negates, "forwards": Forwards,
}

// Has reports whether any of some traits is present.
func (t Trait) Has(some Trait) bool { return t&some != 0 }

func named[T any](known map[string]T, name, what string) (T, error) {
	value, ok := known[name]
	if !ok {
		return value, unknown(what, name, slices.Sorted(maps.Keys(known)))
	}
	return value, nil
}

func unknown(what, name string, known []string) error {
	return fmt.Errorf("unknown %s %q%s", what, name, suggest.Hint(name, known))
}
