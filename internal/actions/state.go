package actions

import (
	"slices"
	"strconv"
	"strings"

	iradix "github.com/hashicorp/go-immutable-radix"
	"mvdan.cc/sh/v3/expand"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
)

// maxStates is how many ways through a line's conditions are followed apart. Beyond it, what differs becomes unknown.
const maxStates = 8

// state is what a shell remembers. It is a value, so a subshell or a branch just takes a copy.
type state struct {
	// cwd is absolute and clean, or starts with a hole.
	cwd string
	// names holds the variables, and under the prefixes below, all else that has a name.
	names *iradix.Tree
	// hijacked says that a variable such as PATH has been set.
	hijacked bool
}

const (
	exportedPrefix = "export "
	functionPrefix = "function "
	aliasPrefix    = "alias "
	optionPrefix   = "shopt "
	localPrefix    = "local "
	folderStack    = "pushd "
	parameters     = "@"
)

// scope is what surrounds a command.
type scope struct {
	// in is nil for the terminal, and out when no command reads it.
	in, out *stream
	// env holds NAME=VALUE for the variables that are set for this command alone.
	env []string
	// fed lists the programs whose output is in the command's words.
	fed []string
	// parent is the index of the run that starts this one.
	parent  *int
	depth   int
	dialect string
	remote  bool
	// repeated says that the same text may be followed again, in a loop or for another state.
	repeated bool
}

func (sc scope) deeper() scope {
	sc.depth++
	return sc
}

// outcome holds the states after a command: those where it succeeded, and those where it failed.
type outcome struct {
	ok, failed []state
}

func succeeded(st state) outcome { return outcome{ok: []state{st}} }

func either(states ...state) outcome { return outcome{states, states} }

func (s state) get(name string) (any, bool) {
	if s.names == nil {
		return nil, false
	}
	return s.names.Get([]byte(name))
}

func (s state) with(name string, value any) state {
	if s.names == nil {
		s.names = iradix.New()
	}
	s.names, _, _ = s.names.Insert([]byte(name), value)
	return s
}

func (s state) without(name string) state {
	if s.names != nil {
		s.names, _, _ = s.names.Delete([]byte(name))
	}
	return s
}

func (s state) has(name string) bool {
	_, ok := s.get(name)
	return ok
}

// list returns a variable's items. One that is no array has one.
func (s state) list(name string) ([]string, bool) {
	value, _ := s.get(name)
	switch value := value.(type) {
	case string:
		return []string{value}, true
	case *[]string:
		return *value, true
	}
	return nil, false
}

func (s state) withList(name string, items []string) state { return s.with(name, &items) }

// assign sets a variable.
func (a *analysis) assign(st state, name, value string) state {
	a.spend(fileCost + len(value))
	st.hijacked = st.hijacked || slices.Contains(a.table.Hijackers, name)
	return st.with(name, value)
}

// exported returns NAME=VALUE for each variable that the line has exported.
func (a *analysis) exported(st state) (env []string) {
	if st.names == nil {
		return nil
	}
	st.names.Root().WalkPrefix([]byte(exportedPrefix), func(key []byte, _ any) bool {
		name := string(key[len(exportedPrefix):])
		if items, _ := st.list(name); len(items) == 1 {
			env = append(env, name+"="+items[0])
		}
		return !a.spend(wordCost)
	})
	return env
}

// variable returns what the call shows of a variable. The daemon's own environment is not the client's.
func (a *analysis) variable(st state, name string) (expand.Variable, bool) {
	text := func(value string) (expand.Variable, bool) {
		return expand.Variable{Set: value != "", Kind: expand.String, Str: value}, value != ""
	}
	if name == "*" {
		name = parameters
	}
	value, _ := st.get(name)
	switch value := value.(type) {
	case string:
		return expand.Variable{Set: true, Kind: expand.String, Str: value}, true
	case *[]string:
		return expand.Variable{Set: true, Kind: expand.Indexed, List: *value}, true
	}
	switch name {
	case "PWD":
		return text(st.cwd)
	case "HOME", "USERPROFILE":
		return text(a.disk.Home)
	case "SHELL": // whichever it is, it reads what this one does
		return text("/bin/sh")
	case "IFS":
		return text(" \t\n")
	case "TMPDIR":
		return text(a.disk.Temp)
	case "TEMP", "TMP":
		if a.disk.Windows {
			return text(a.disk.Temp)
		}
	}
	if name != "" && name[0] >= '1' && name[0] <= '9' {
		items, known := st.list(parameters)
		if n, _ := strconv.Atoi(name); 0 < n && n <= len(items) {
			return expand.Variable{Set: true, Kind: expand.String, Str: items[n-1]}, true
		}
		// A hole among them may be any number of words.
		return expand.Variable{}, known && !slices.ContainsFunc(items, hasHole)
	}
	return expand.Variable{}, false
}

// homeOf returns what "~" or "~user" stands for.
func (a *analysis) homeOf(user string) string {
	switch {
	case a.disk.Home == "":
		return a.newHole(hole{source: "~" + user})
	case user == "":
		return a.disk.Home
	case user == "root":
		return "/root"
	case a.disk.Home == "/root":
		return "/home/" + user
	}
	return disk.Child(disk.Parent(a.disk.Home), user)
}

// tilde expands a leading "~" where no POSIX shell does.
func (a *analysis) tilde(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") || strings.HasPrefix(name, `~\`) {
		return a.homeOf("") + name[1:]
	}
	return name
}

// join returns the states of several lists, each once, and no more than maxStates.
func (a *analysis) join(lists ...[]state) []state {
	var all []state
	for _, list := range lists {
		if all == nil {
			all = slices.Clip(list)
			continue
		}
		for _, st := range list {
			if !slices.Contains(all, st) {
				all = append(all, st)
			}
		}
	}
	if len(all) <= maxStates {
		return all
	}
	var byFolder []state
	for _, st := range all {
		if i := slices.IndexFunc(byFolder, func(other state) bool { return other.cwd == st.cwd }); i >= 0 {
			byFolder[i] = a.merge(byFolder[i], st)
		} else {
			byFolder = append(byFolder, st)
		}
	}
	for ; len(byFolder) > maxStates; byFolder = byFolder[:len(byFolder)-1] {
		byFolder[maxStates-1] = a.merge(byFolder[maxStates-1], byFolder[len(byFolder)-1])
	}
	return byFolder
}

// merge returns a state that stands for both: what differs between them is a hole.
func (a *analysis) merge(x, y state) state {
	merged := x
	merged.hijacked = x.hijacked || y.hijacked
	if x.cwd != y.cwd {
		merged.cwd = a.newHole(hole{source: "$PWD"})
	}
	for _, pair := range [][2]state{{x, y}, {y, x}} {
		if pair[0].names == nil || x.names == y.names {
			continue
		}
		pair[0].names.Root().Walk(func(key []byte, value any) bool {
			name := string(key)
			other, shared := pair[1].get(name)
			switch {
			case shared && other == value:
			case strings.Contains(name, " "): // not a variable
				merged = merged.with(name, value)
			default:
				mine, _ := x.list(name)
				theirs, _ := y.list(name)
				fedBy := a.feeders(nil, strings.Join(slices.Concat(mine, theirs), ""))
				merged = a.assign(merged, name, a.newHole(hole{source: "$" + name, fedBy: fedBy}))
			}
			return !a.spend(wordCost)
		})
	}
	return merged
}
