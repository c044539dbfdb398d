package actions

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

var (
	cmdVariable = regexp.MustCompile(`%%?~[a-z$:]*[0-9a-zA-Z]|%[A-Za-z_][\w()]*(?::[^%]*)?%|![A-Za-z_]\w*!|%%?[a-zA-Z0-9*]\b`)
	// cmdToken matches an operator, a redirection or a word.
	cmdToken = regexp.MustCompile(`&&|\|\||[&|()\n]|[0-9]?>&[0-9]|[0-9]?>>?|<|(?:"[^"\n]*"?|\^(?s:.)|[^\s&|()<>"^])+`)
)

// cmdLine follows a line of cmd.exe. It has no substitutions, so one pass over its tokens finds every command.
func (a *analysis) cmdLine(text string, st state, sc scope) outcome {
	states, stage := []state{st}, sc
	var tokens []string
	depth, inSet := 0, false
	flush := func(piped bool) {
		if stage.out = sc.out; piped {
			stage.out = &stream{}
		}
		var after []state
		for _, st := range states {
			stage.repeated = sc.repeated || len(states) > 1
			after = a.join(after, a.cmdCommand(tokens, st, stage))
		}
		if states, tokens, stage.in = after, nil, sc.in; piped {
			stage.in = stage.out
		}
	}
	for _, token := range cmdToken.FindAllString(text, -1) {
		switch {
		case !a.spend(wordCost):
			return either(st)
		case token == "(" && len(tokens) > 0 && strings.EqualFold(tokens[len(tokens)-1], "in"), inSet:
			tokens, inSet = append(tokens, token), token != ")"
		case token == "(":
			flush(false)
			depth++
		case token == ")" && depth > 0:
			flush(false)
			depth--
		case slices.Contains([]string{"&", "&&", "||", "|", "\n"}, token):
			flush(token == "|")
		default:
			tokens = append(tokens, token)
		}
	}
	flush(false)
	return either(states...)
}

func (a *analysis) cmdCommand(tokens []string, st state, sc scope) []state {
	if len(tokens) == 0 {
		return []state{st}
	}
	switch keyword := strings.ToLower(strings.TrimLeft(tokens[0], "@")); {
	case sc.depth > maxDepth:
		a.giveUp(strings.Join(tokens, " "), sc)
		return []state{st}
	case keyword == "rem", strings.HasPrefix(keyword, "::"):
		return []state{st}
	case keyword == "else":
		return a.join([]state{st}, a.cmdCommand(tokens[1:], st, sc.deeper()))
	case keyword == "if":
		return a.join([]state{st}, a.cmdCommand(afterCondition(tokens[1:]), st, sc.deeper()))
	case keyword == "for":
		body := slices.IndexFunc(tokens, func(token string) bool { return strings.EqualFold(token, "do") })
		// The items may be the output of a command in quotes.
		if set := strings.Join(tokens[:max(body, 0)], " "); body < 0 || strings.ContainsAny(set, "'`") {
			a.giveUp(strings.Join(tokens, " "), sc)
		}
		return a.cmdCommand(tokens[body+1:], st, sc.deeper())
	}
	var words []word
	var files []redirection
	for i := 0; i < len(tokens); i++ {
		operator := strings.TrimLeft(tokens[i], "0123456789")
		switch {
		case strings.HasPrefix(operator, ">&"):
		case (operator == ">" || operator == ">>" || operator == "<") && i+1 < len(tokens):
			i++
			file := redirection{word: a.cmdWord(tokens[i], st), role: table.Write}
			if operator == "<" {
				file.role, sc.in = table.Read, a.fileStream(file.word.text)
			}
			if strings.EqualFold(file.word.text, "nul") {
				file.word.text = "/dev/null"
			}
			files = append(files, file)
		case len(words) == 0:
			// An option needs no space before it, as in rd/s.
			name, options, glued := strings.Cut(strings.TrimLeft(tokens[i], "@"), "/")
			if glued && a.table.Cmd[strings.ToLower(name)] != nil {
				words = append(words, wordsOf(name, "/"+options)...)
			} else {
				words = append(words, a.cmdWord(strings.TrimLeft(tokens[i], "@"), st))
			}
		default:
			words = append(words, a.cmdWord(tokens[i], st))
		}
	}
	a.viewWords(words, sc)
	result := a.run(words, st, sc)
	a.reportRedirections(files, st, sc)
	return a.join(result.ok, result.failed)
}

// afterCondition returns the command that follows the condition of an "if".
func afterCondition(tokens []string) []string {
	for len(tokens) > 0 && (strings.EqualFold(tokens[0], "not") || strings.EqualFold(tokens[0], "/i")) {
		tokens = tokens[1:]
	}
	length := 3 // as in "a equ b"
	switch {
	case len(tokens) == 0:
	case slices.Contains([]string{"exist", "defined", "errorlevel"}, strings.ToLower(tokens[0])):
		length = 2
	case strings.Contains(tokens[0], "=="):
		length = 1
	}
	return tokens[min(length, len(tokens)):]
}

func (a *analysis) cmdWord(token string, st state) word {
	written := cmdUnquote(token)
	if !strings.ContainsAny(written, "%!") {
		return word{text: written, written: written}
	}
	return word{written: written, text: cmdVariable.ReplaceAllStringFunc(written, func(reference string) string {
		name := strings.ToUpper(strings.Trim(reference, "%!"))
		if !st.has(name) {
			name = cmp.Or(map[string]string{"CD": "PWD", "TEMP": "TMPDIR", "TMP": "TMPDIR"}[name], name)
		}
		if value, known := a.variable(st, name); known && a.spend(len(value.Str)) {
			return value.Str
		}
		return a.newHole(hole{source: reference})
	})}
}

func cmdUnquote(token string) string {
	var out strings.Builder
	for i, quoted := 0, false; i < len(token); i++ {
		switch {
		case token[i] == '"':
			quoted = !quoted
		case token[i] == '^' && !quoted && i+1 < len(token):
			i++
			fallthrough
		default:
			out.WriteByte(token[i])
		}
	}
	return out.String()
}

// cmdWords splits a Windows program's argument string.
func cmdWords(text string) []string {
	words := windowsArgument.FindAllString(text, -1)
	for i := range words {
		words[i] = strings.ReplaceAll(words[i], `"`, "")
	}
	return words
}

var windowsArgument = regexp.MustCompile(`(?:"[^"]*"?|[^\s"])+`)
