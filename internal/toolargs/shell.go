package toolargs

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Past these limits a line counts as unparsed. The parser recurses, and a nested command's
// text is repeated in each command around it.
const (
	maxLineBytes = 1 << 20
	maxOpeners   = 20000
	maxNesting   = 16
)

var (
	shells = []string{"sh", "bash", "zsh", "dash", "ksh"}
	// wrappers run the command that follows their own options. Listed with each are the options that take a value.
	wrappers = map[string][]string{
		"sudo":    {"-u", "-g", "-h", "-p", "-C", "-D", "-R", "-T", "-U"},
		"doas":    {"-u", "-C"},
		"env":     {"-u", "-C"},
		"nice":    {"-n"},
		"timeout": {"-s", "-k"},
		"xargs":   {"-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"},
		"exec":    {"-a"},
		"command": {"-v", "-V"}, // these only look a name up
		"builtin": nil, "nohup": nil, "setsid": nil, "stdbuf": nil, "time": nil,
	}
	duration   = regexp.MustCompile(`^[0-9.]+[smhd]?$`)
	descriptor = regexp.MustCompile(`^[0-9]*-?$`)
	writes     = []syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrInOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll}
)

// shell walks a command line in order, following cd.
type shell struct {
	views *collector
	dir   string
}

func (s *shell) line(text string, nesting int) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if nesting > maxNesting || len(text) > maxLineBytes || strings.Count(text, "(")+strings.Count(text, "{") > maxOpeners || !s.views.affords(len(text)) {
		s.giveUp(text)
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		s.giveUp(text)
		return
	}
	s.walk(file, text, nesting)
}

func (s *shell) giveUp(text string) {
	s.views.Commands = append(s.views.Commands, text)
	s.views.Unparsed = true
}

func (s *shell) walk(root syntax.Node, text string, nesting int) {
	if nesting > maxNesting {
		s.giveUp(text)
		return
	}
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.Subshell:
			if node != root {
				inner := *s // a cd in there does not last
				inner.walk(node, text, nesting+1)
				return false
			}
		case *syntax.Stmt:
			s.statement(node, text, nesting)
		}
		return true
	})
}

func (s *shell) statement(stmt *syntax.Stmt, text string, nesting int) {
	var words []string
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		for _, word := range command.Args {
			words = append(words, unquote(word, text))
		}
	case *syntax.DeclClause:
		words = []string{sourceOf(command, text)}
	}
	var fed []string
	for _, redirect := range stmt.Redirs {
		switch {
		case slices.Contains(writes, redirect.Op), redirect.Op == syntax.DplOut && !descriptor.MatchString(redirect.Word.Lit()):
			s.views.addPath(s.dir, unquote(redirect.Word, text))
		case redirect.Hdoc != nil:
			fed = append(fed, joinParts(redirect.Hdoc.Parts, text))
		case redirect.Op == syntax.WordHdoc:
			fed = append(fed, unquote(redirect.Word, text))
		}
	}
	readsCommands := s.command(words, nesting)
	// What is piped or typed into a shell is not in the line, and Codex fires no hook for what is typed.
	s.views.Unparsed = s.views.Unparsed || readsCommands && fed == nil
	for _, input := range fed {
		if isPatch(input) {
			s.views.addPatch(input, s.dir)
		} else if readsCommands {
			s.line(input, nesting+1)
		}
	}
}

// command records one simple command, and any command that it only passes on.
// It reports whether a shell will take its commands from the standard input.
func (s *shell) command(words []string, nesting int) (readsCommands bool) {
	if len(words) == 0 {
		return false
	}
	whole := strings.Join(words, " ")
	if nesting > maxNesting {
		s.giveUp(whole)
		return false
	}
	s.views.Commands = append(s.views.Commands, whole)
	name, args := words[0], words[1:]
	valued, isWrapper := wrappers[name]
	switch {
	case strings.Contains(name, "/") && path.Base(name) != name && !strings.Contains(name, " "):
		return s.command(append([]string{path.Base(name)}, args...), nesting+1)
	case (name == "cd" || name == "pushd") && len(args) > 0:
		s.dir = s.views.resolve(s.dir, args[len(args)-1])
	case name == "eval":
		s.line(strings.Join(args, " "), nesting+1)
	case name == "watch":
		s.line(strings.Join(afterOptions(args, []string{"-n", "--interval"}), " "), nesting+1)
	case name == "find":
		for _, action := range findActions(args) {
			s.command(action, nesting+1)
		}
	case name == "apply_patch":
		s.views.addPatch(strings.Join(args, "\n"), s.dir)
	case slices.Contains(shells, name):
		if i := slices.IndexFunc(args, isCommandFlag); i >= 0 {
			s.line(scriptAmong(args[i+1:]), nesting+1)
		}
		return slices.Contains(args, "-s") || scriptAmong(args) == "" && !slices.Contains(args, "--version")
	case isWrapper:
		return s.command(afterOptions(args, valued), nesting+1)
	}
	return false
}

// findActions returns the commands that find is told to run.
func findActions(args []string) (actions [][]string) {
	open := false
	for _, word := range args {
		switch {
		case !open:
			if open = slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, word); open {
				actions = append(actions, nil)
			}
		case word == ";", word == "+":
			open = false
		default:
			actions[len(actions)-1] = append(actions[len(actions)-1], word)
		}
	}
	return actions
}

// scriptAmong skips the options that a shell accepts before its script.
func scriptAmong(args []string) string {
	for i := 0; i < len(args); i++ {
		word := args[i]
		if !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "+") {
			return word
		}
		if strings.HasSuffix(word, "o") || strings.HasSuffix(word, "O") {
			i++
		}
	}
	return ""
}

func isCommandFlag(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
}

// afterOptions skips a wrapper's options, assignments and durations.
func afterOptions(args, valued []string) []string {
	for i := 0; i < len(args); i++ {
		switch word := args[i]; {
		case slices.Contains(valued, word):
			i++
		case strings.HasPrefix(word, "-"), strings.Contains(word, "="), duration.MatchString(word):
		default:
			return args[i:]
		}
	}
	return nil
}

// unquote returns a word as the program would get it, with expansions left as they are written.
func unquote(word *syntax.Word, text string) string {
	var out strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			out.WriteString(unescape(part.Value, func(byte) bool { return true }))
		case *syntax.SglQuoted:
			literal, _ := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{part}}) // it expands nothing
			out.WriteString(literal)
		case *syntax.DblQuoted:
			out.WriteString(unescape(joinParts(part.Parts, text), func(c byte) bool { return strings.IndexByte("\"\\$`", c) >= 0 }))
		default:
			out.WriteString(sourceOf(part, text))
		}
	}
	return out.String()
}

func joinParts(parts []syntax.WordPart, text string) string {
	var out strings.Builder
	for _, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok {
			out.WriteString(literal.Value)
		} else {
			out.WriteString(sourceOf(part, text))
		}
	}
	return out.String()
}

func unescape(text string, escapable func(byte) bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && escapable(text[i+1]) {
			i++
		}
		out = append(out, text[i])
	}
	return string(out)
}

func sourceOf(node syntax.Node, text string) string {
	end := min(int(node.End().Offset()), len(text))
	return text[min(int(node.Pos().Offset()), end):end]
}
