package actions

import (
	"errors"
	"io"
	"io/fs"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
)

// maxFields is how many words one word may expand to.
const maxFields = 1000

// word is one argument of a command.
type word struct {
	// text is what the program gets, with holes.
	text string
	// written is the word before expansion, without quotes. Of several from one word, only the first has it.
	written string
	// glob is the pattern that gave it.
	glob string
	// wide says that text is still a pattern, since it matches too much to list.
	wide bool
}

func texts(words []word) []string {
	list := make([]string, len(words))
	for i := range words {
		list[i] = words[i].text
	}
	return list
}

func wordsOf(list ...string) []word {
	words := make([]word, len(list))
	for i, text := range list {
		words[i] = word{text: text, written: text}
	}
	return words
}

// expander expands words in one state. It first puts holes and known output in place of what only running could
// show, and then leaves the expansion itself to package expand.
type expander struct {
	*shell
	st state
	sc scope
	// outputs holds the text of each substitution.
	outputs map[*syntax.CmdSubst]string
	// fed lists the programs that ran in substitutions.
	fed []string
	// listed says that a glob looked at the disk.
	listed bool
}

func (sh *shell) expander(st state, sc scope) *expander { return &expander{shell: sh, st: st, sc: sc} }

// Get implements expand.Environ.
func (e *expander) Get(name string) expand.Variable {
	// Asking the system for a user's home would answer for the daemon's machine.
	if user, ok := strings.CutPrefix(name, "HOME "); ok || name == "HOME" && !e.st.has(name) {
		if !ok {
			user = ""
		}
		return expand.Variable{Set: true, Kind: expand.String, Str: e.homeOf(user)}
	}
	if name == "PWD" { // globs start here
		return expand.Variable{Set: true, Kind: expand.String, Str: e.st.cwd}
	}
	variable, _ := e.variable(e.st, name)
	return variable
}

// Each implements expand.Environ. Only ${!prefix*} uses it, and that is a hole.
func (e *expander) Each(func(string, expand.Variable) bool) {}

func (e *expander) config(globs bool) *expand.Config {
	config := &expand.Config{Env: e, CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
		_, err := io.WriteString(w, e.outputs[node])
		return err
	}}
	config.ExtGlob = true
	if globs && e.disk.Visible && !e.sc.remote {
		config.ReadDir2 = func(dir string) ([]fs.DirEntry, error) {
			e.listed = true
			return e.readDir(dir)
		}
		config.DotGlob = e.st.has(optionPrefix+"dotglob") || e.st.has("GLOBIGNORE")
		config.NoCaseGlob = e.st.has(optionPrefix + "nocaseglob")
		config.GlobStar = true // as in zsh; it matches all that bash's plain * would
	}
	return config
}

func (a *analysis) readDir(dir string) ([]fs.DirEntry, error) {
	if hasHole(dir) {
		return nil, fs.ErrNotExist
	}
	entries, err := a.disk.List(a.disk.Join("/", dir))
	if errors.Is(err, disk.ErrTooMany) {
		a.overflowed = true
		return nil, nil
	}
	return entries, err
}

func (e *expander) fields(args []*syntax.Word) []word {
	written := make([]word, len(args))
	for i, arg := range args {
		if arg != nil {
			written[i].written = e.unquote(arg)
		}
	}
	return e.fieldsOf(args, written)
}

// fieldsOf expands words whose written forms are at hand.
func (e *expander) fieldsOf(args []*syntax.Word, written []word) []word {
	words := make([]word, 0, len(args))
	for i, arg := range args {
		text := written[i].written
		if arg == nil || !e.spend(wordCost+len(text)) {
			continue
		}
		if isFixed(arg.Parts, false) {
			words = append(words, word{text: text, written: text})
			continue
		}
		prepared := &syntax.Word{Parts: e.prepare(arg.Parts)}
		e.listed, e.overflowed = false, false
		fields, ok := e.collect(prepared, true)
		wide := e.listed && e.overflowed
		if wide || e.listed && !ok {
			fields, ok = e.collect(prepared, false)
		}
		if !ok {
			fields = []string{e.tooMany(prepared, text)}
		}
		for j, field := range fields {
			w := word{text: field, wide: wide}
			if j == 0 {
				w.written = text
			}
			if e.listed {
				w.glob = text
			}
			words = append(words, w)
		}
	}
	return words
}

func (e *expander) collect(prepared *syntax.Word, globs bool) (fields []string, ok bool) {
	for field, err := range expand.FieldsSeq(e.config(globs), prepared) {
		if err != nil || len(fields) == maxFields || !e.spend(wordCost+len(field)) {
			e.overflowed = e.overflowed || err == nil
			return nil, false
		}
		fields = append(fields, field)
	}
	return fields, true
}

// tooMany returns one word for an expansion that failed or gave too many. A fixed folder at its start is kept.
func (e *expander) tooMany(prepared *syntax.Word, written string) string {
	if first, ok := prepared.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(written, first.Value) {
		fixed := first.Value[:strings.IndexAny(first.Value+"{", `{~\`)]
		rest := written[len(fixed):]
		return fixed + e.newHole(hole{source: rest, plain: len(prepared.Parts) == 1 && !strings.ContainsAny(rest, "/~")})
	}
	return e.newHole(hole{source: written})
}

// isFixed reports whether a word is its own expansion, as most are.
func isFixed(parts []syntax.WordPart, quoted bool) bool {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if !quoted && (strings.ContainsAny(part.Value, "*?[{") && part.Value != "[" && part.Value != "{}" || strings.HasPrefix(part.Value, "~")) {
				return false
			}
		case *syntax.SglQuoted:
		case *syntax.DblQuoted:
			if !isFixed(part.Parts, true) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// value expands the right side of an assignment.
func (e *expander) value(arg *syntax.Word) string { return e.single(expand.AssignValue, arg) }

func (e *expander) single(how func(*expand.Config, *syntax.Word) (string, error), arg *syntax.Word) string {
	if arg == nil {
		return ""
	}
	text, err := how(e.config(false), &syntax.Word{Parts: e.prepare(arg.Parts)})
	if err != nil || !e.spend(len(text)) {
		return e.newHole(hole{source: e.sourceOf(arg)})
	}
	return text
}

func (e *expander) prepare(parts []syntax.WordPart) []syntax.WordPart {
	prepared := make([]syntax.WordPart, len(parts))
	for i, part := range parts {
		prepared[i] = part
		switch part := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted, *syntax.ExtGlob:
		case *syntax.DblQuoted:
			prepared[i] = &syntax.DblQuoted{Parts: e.prepare(part.Parts)}
		case *syntax.ParamExp:
			prepared[i] = e.parameter(part)
		case *syntax.CmdSubst:
			if e.outputs == nil {
				e.outputs = map[*syntax.CmdSubst]string{}
			}
			e.outputs[part] = e.substituted(e.capture(part.Stmts), e.sourceOf(part))
		case *syntax.ProcSubst:
			out := e.capture(part.Stmts)
			prepared[i] = &syntax.Lit{Value: e.newHole(hole{source: e.sourceOf(part), fedBy: out.from, pipe: out})}
		default:
			e.substitutions(part, e.st, e.sc)
			_, number := part.(*syntax.ArithmExp)
			prepared[i] = &syntax.Lit{Value: e.newHole(hole{source: e.sourceOf(part), plain: number})}
		}
	}
	return prepared
}

// capture follows the commands of a substitution, and returns what they print.
func (e *expander) capture(statements []*syntax.Stmt) *stream {
	sc := e.sc.deeper()
	sc.out, sc.env, sc.fed = &stream{}, nil, nil
	if sc.depth > maxDepth {
		e.giveUp(e.source, sc)
		return sc.out
	}
	e.list(statements, []state{e.st}, sc)
	if len(statements) == 1 && statements[0].Cmd == nil { // $(<file)
		sc.out.pieces = []string{e.newHole(hole{})}
	}
	e.fed = e.union(e.fed, sc.out.from...)
	return sc.out
}

// substituted returns the text that stands in a word for a substitution's output.
func (a *analysis) substituted(out *stream, source string) string {
	// Several pieces may come from branches of which only one runs.
	if len(out.pieces) > 1 || out.sifted && !onlyHoles(out.text()) {
		return a.newHole(hole{source: source, fedBy: out.from})
	}
	text := strings.TrimRight(out.text(), "\n")
	if h, rest, ok := a.leadingHole(text); ok && rest == "" {
		h.source, h.fedBy = source, a.union(h.fedBy, out.from...)
		return a.newHole(h)
	}
	return text
}

// substitutions follows the commands inside a node whose own value is not needed.
func (sh *shell) substitutions(root syntax.Node, st state, sc scope) {
	e := sh.expander(st, sc)
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			e.capture(node.Stmts)
		case *syntax.ProcSubst:
			e.capture(node.Stmts)
		case *syntax.Stmt:
			e.capture([]*syntax.Stmt{node})
		default:
			return sh.spend(stepCost)
		}
		return false
	})
}

// glob expands the wildcards of an absolute path as Windows does, where case and leading dots make no difference.
// With wide, there were too many files to tell.
func (a *analysis) glob(name string) (matches []string, wide bool) {
	if !strings.ContainsAny(name, "*?") || hasHole(name) || !a.disk.Visible {
		return nil, false
	}
	a.overflowed = false
	config := &expand.Config{ReadDir2: a.readDir, DotGlob: true, NoCaseGlob: true, NullGlob: true, Env: expand.ListEnviron("PWD=" + a.disk.Cwd)}
	matches, err := expand.Fields(config, &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: name}}})
	if err != nil || a.overflowed || len(matches) > maxFields {
		return nil, true
	}
	return matches, false
}
