// Package actions works out what a tool call does: what it runs, reads, writes, deletes and fetches.
// It reports facts and decides nothing. It never runs anything, and never reads its own environment.
// docs/actions.md describes the result and the table that it is made from.
package actions

import (
	"sync"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
	"github.com/tmpolicy/tmpolicy/policies"
)

// Table is the knowledge of programs and tools. It is safe for concurrent use.
type Table struct {
	rows *table.Table
}

// Call is one tool call, and where it is made.
type Call struct {
	Tool string
	// Args is JSON: an object, an object inside a string, or a patch as a string.
	Args []byte
	Host string
	// Cwd is where the shell stands. Without it, paths start from "/".
	Cwd string
	// Roots are the folders that "./" patterns start from.
	Roots []string
	Home  string
	// NoDisk says that the client is on another machine, so this one's files mean nothing.
	NoDisk bool
}

// Result is what a call does.
type Result struct {
	Actions []Action
	// Commands holds each simple command of a shell line, without quotes and with expansions as they are written.
	Commands []string
	// Paths holds the files named by path arguments, in a patch, or written by a redirection.
	Paths []string
	// Unparsed says that Commands holds a line that could not be taken apart, that the call was too big
	// to follow, or that it starts a shell whose commands come from elsewhere.
	Unparsed bool
}

var builtin = sync.OnceValue(func() *Table {
	rows, err := table.Load(policies.Programs())
	if err != nil {
		panic(err) // the files are embedded, and a test loads them
	}
	return &Table{rows}
})

// Builtin returns the table in policies/programs.
func Builtin() *Table { return builtin() }

// With returns a table that also has a team's rows, given as {"programs": {...}, "tools": {...}}.
// A row for a known program or tool adds to what is known. The error joins one schemas.Violation
// for each bad field, with a path such as programs.mytool.options.
func (t *Table) With(rows []byte) (*Table, error) {
	merged, err := t.rows.With(rows)
	if err != nil {
		return nil, err
	}
	return &Table{merged}, nil
}

// Of returns what a call does.
func (t *Table) Of(call Call) (result Result) {
	a := newAnalysis(t.rows, call)
	defer func() {
		// A model chooses the text, so a fault in a parser must leave the call unknown, and the daemon running.
		if recover() != nil {
			a.work = -1
		}
		result = a.finish()
	}()
	a.tool(call)
	return result
}

// Mentions returns a read for each file that a prompt names with "@". The call gives only the place.
func (t *Table) Mentions(prompt string, call Call) Result {
	a := newAnalysis(t.rows, call)
	a.prompt(prompt)
	return a.finish()
}
