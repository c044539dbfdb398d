package actions

import (
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// Past these limits the rest of a call is unknown.
const (
	// maxDepth bounds commands inside commands: substitutions, wrappers, functions and "sh -c".
	maxDepth = 32
	// A call may cost baseWork, and workPerByte for each byte of its arguments. The unit is about one byte handled.
	baseWork    = 16 << 20
	workPerByte = 8
	// A step through a statement, a word, a file and a command each cost this much more than their text.
	stepCost    = 32
	wordCost    = 64
	fileCost    = 256
	commandCost = 1024
)

// analysis gathers what one call does.
type analysis struct {
	Result
	table *table.Table
	disk  *disk.Disk
	holes []hole
	// work is what is left to spend.
	work int
	// seenFiles and seenRuns find what has been reported, since a loop's body is followed many times.
	seenFiles map[fileKey]bool
	seenRuns  map[string]int
	// written holds the text that the line itself has put in files, by path. It is "" where none shows.
	written map[string]string
	// traps holds the commands that are to run when the current line ends.
	traps []*command
	// aside is set while mentions are gathered, which are no part of the views.
	aside bool
	// unseen counts the unknown programs, by which a wrapper learns that it hides one.
	unseen int
	// overflowed is set by a glob that met a folder too big to list.
	overflowed bool
	// exporting is set inside "export $(…)", where output becomes variables.
	exporting bool
}

func newAnalysis(rows *table.Table, call Call) *analysis {
	return &analysis{table: rows, disk: disk.New(call.Cwd, call.Home, call.Roots, call.NoDisk), work: baseWork + workPerByte*len(call.Args)}
}

// spend reports whether there is still room for some work.
func (a *analysis) spend(work int) bool {
	a.work -= work
	return a.work >= 0
}

func (a *analysis) finish() Result {
	if a.work < 0 {
		a.Actions = append(a.Actions, Action{Kind: KindUnknown, Why: WhyProgram, Words: []string{"*"}})
		a.Unparsed = true
	}
	a.Commands, a.Paths = unique(a.Commands), unique(a.Paths)
	return a.Result
}

// giveUp reports text that was to be run and could not be followed.
func (a *analysis) giveUp(text string, sc scope) {
	a.viewCommand(text, sc)
	a.unknownProgram([]string{"*"}, sc)
	a.Unparsed = a.Unparsed || !a.aside && !sc.remote
}

func (a *analysis) unknownProgram(words []string, sc scope) {
	a.unseen++
	a.unknown(Action{Why: WhyProgram, Words: words, Remote: sc.remote})
}

// unknown reports an unknown action, once.
func (a *analysis) unknown(action Action) {
	action.Kind = KindUnknown
	key := fileKey{kind: action.Why + action.Access, path: strings.Join(action.Words, " "), by: action.By, recursive: action.Recursive, partial: action.FromInput, moved: action.Remote}
	if !a.aside && (action.Mentions != nil || a.isNew(key)) {
		a.Actions = append(a.Actions, action)
	}
}

func (a *analysis) isNew(key fileKey) bool {
	if a.seenFiles[key] {
		return false
	}
	if a.seenFiles == nil {
		a.seenFiles = map[fileKey]bool{}
	}
	a.seenFiles[key] = true
	return true
}

func (a *analysis) viewCommand(text string, sc scope) {
	if text != "" && !a.aside && !sc.remote && a.spend(len(text)) {
		a.Commands = append(a.Commands, a.show(text))
	}
}

// viewPath adds to Paths, where "~" stays as it is written.
func (a *analysis) viewPath(cwd, name string) {
	if name == "" || a.aside || !a.spend(len(cwd)+len(name)) {
		return
	}
	if name == "~" || strings.HasPrefix(name, "~/") {
		a.Paths = append(a.Paths, disk.Clean(name))
	} else {
		a.Paths = append(a.Paths, a.disk.Abs(a.show(cwd), a.show(name)))
	}
}

// gather returns the actions that follow finds, and keeps them out of the call's own.
func (a *analysis) gather(follow func()) []Action {
	actions, files, runs, written, unseen := a.Actions, a.seenFiles, a.seenRuns, a.written, a.unseen
	traps := a.traps
	a.Actions, a.seenFiles, a.seenRuns, a.written, a.traps, a.aside = nil, nil, nil, nil, nil, true
	defer func() {
		a.Actions, a.seenFiles, a.seenRuns, a.written, a.traps, a.unseen, a.aside = actions, files, runs, written, traps, unseen, false
	}()
	follow()
	return a.Actions
}

func unique(list []string) []string {
	if len(list) < 2 {
		return list
	}
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
