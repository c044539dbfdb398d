package actions

import (
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/pwsh"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// The dialects of a command line. The POSIX shell's is "".
const (
	powerShell = "powershell"
	cmdShell   = "cmd"
)

// listSeparator joins the items of a list that a cmdlet gets as one argument. No real word can hold it.
const listSeparator = "\x00"

// powerShell follows a PowerShell script.
func (a *analysis) powerShell(text string, st state, sc scope) outcome {
	block, err := pwsh.Parse(text)
	if err != nil { // PowerShell runs nothing of a script with an error, but this parser knows only the common forms
		a.giveUp(text, sc)
		return either(st)
	}
	return a.psBlock(block, []state{st}, sc)
}

func (a *analysis) psBlock(block pwsh.Block, in []state, sc scope) outcome {
	result := outcome{ok: in}
	for _, statement := range block {
		follow := func(from []state) (result outcome) {
			inner := sc
			inner.repeated = sc.repeated || len(from) > 1
			for _, st := range from {
				one := a.psStatement(statement, st, inner)
				result = outcome{a.join(result.ok, one.ok), a.join(result.failed, one.failed)}
			}
			return result
		}
		if statement.After != "" {
			result = a.andOr(result, statement.After == "&&", in, follow)
		} else {
			result = follow(a.join(result.ok, result.failed))
		}
	}
	return result
}

func (a *analysis) psStatement(statement *pwsh.Statement, st state, sc scope) outcome {
	switch {
	case !a.spend(stepCost):
		return either(st)
	case statement.Assigns != "":
		a.psOutput(statement.Conditions[0], st, sc)
		if len(statement.Bodies) == 0 {
			return succeeded(st)
		}
		items := a.psOutput(statement.Bodies[0], st, sc)
		if statement.Appends {
			items = []string{a.newHole(hole{source: "$" + statement.Assigns, fedBy: a.feeders(nil, strings.Join(items, ""))})}
		}
		name, exported := psVariable(statement.Assigns)
		if exported {
			return succeeded(a.assign(st, name, strings.Join(items, " ")).with(exportedPrefix+name, true))
		}
		return succeeded(st.withList(name, items))
	case statement.Keyword != "":
		return either(a.psCompound(statement, st, sc)...)
	}
	result, stage := succeeded(st), sc
	for i, s := range statement.Stages {
		if stage.out = sc.out; i < len(statement.Stages)-1 {
			stage.out = &stream{}
		}
		result, stage.in = a.psStage(s, st, stage), stage.out
	}
	return result
}

func (a *analysis) psCompound(statement *pwsh.Statement, st state, sc scope) []state {
	var items []string
	for _, condition := range statement.Conditions {
		items = a.psOutput(condition, st, sc)
	}
	after := []state{st}
	for _, block := range statement.Bodies {
		body := func(in []state) outcome { return a.psBlock(block, in, sc) }
		switch statement.Keyword {
		case "foreach":
			sc.repeated = true
			after = a.each(strings.ToLower(statement.Variable), items, st, body)
		case "for", "while", "do":
			sc.repeated = true
			after = a.repeat(st, body)
		default:
			result := body([]state{st})
			after = a.join(after, result.ok, result.failed)
		}
	}
	return after
}

// psOutput returns the items that a block prints.
func (a *analysis) psOutput(block pwsh.Block, st state, sc scope) []string {
	sc = sc.deeper()
	if sc.out = (&stream{}); sc.depth > maxDepth {
		a.giveUp("", sc)
		return nil
	}
	a.psBlock(block, []state{st}, sc)
	if len(sc.out.pieces) > 1 && len(block) == 1 { // they come from branches
		return []string{a.newHole(hole{source: "$(...)", fedBy: sc.out.from})}
	}
	if text := sc.out.text(); text != "" && a.spend(len(text)) {
		return strings.Split(strings.TrimSuffix(text, "\n"), listSeparator)
	}
	return nil
}

// psVariable returns the name under which a state keeps a variable. One of the environment is in upper case.
func psVariable(name string) (key string, exported bool) {
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "env:"); ok {
		return strings.ToUpper(rest), true
	}
	return name[strings.IndexByte(name, ':')+1:], false
}

func (a *analysis) psStage(stage *pwsh.Stage, st state, sc scope) outcome {
	var files []redirection
	for _, r := range stage.Redirections {
		name := strings.Join(a.psValue(r.File, st, sc), " ")
		if strings.EqualFold(r.File.Source, "$null") {
			name = "/dev/null"
		}
		files = append(files, redirection{word: word{text: name, written: name}, role: table.Write, appends: r.Appends})
		if r.Output {
			sc.out = nil
		}
	}
	result := succeeded(st)
	if first := stage.Words[0]; stage.Expression {
		a.psExpression(stage, st, sc)
	} else if len(first.Parts) == 1 && first.Parts[0].Kind == pwsh.Script {
		result = a.psBlock(first.Parts[0].Block, []state{st}, sc.deeper())
	} else {
		result = a.psCommand(stage, st, sc)
	}
	a.reportRedirections(files, st, sc)
	return result
}

func (a *analysis) psExpression(stage *pwsh.Stage, st state, sc scope) {
	var items []string
	for _, w := range stage.Words {
		items = append(items, a.psValue(w, st, sc)...)
	}
	if sc.out == nil || len(items) == 0 {
		return
	}
	text, from := strings.Join(items, listSeparator), a.feeders(nil, strings.Join(items, ""))
	switch {
	case slices.ContainsFunc(stage.Operators, func(operator string) bool { return operator != "+" }):
		text = a.newHole(hole{source: stage.Source, fedBy: from})
	case len(stage.Operators) > 0:
		text = strings.Join(items, "")
	}
	sc.out.pieces, sc.out.from = append(sc.out.pieces, text+"\n"), a.union(sc.out.from, from...)
}

func (a *analysis) psCommand(stage *pwsh.Stage, st state, sc scope) outcome {
	var words []word
	cmdlet := false
	for _, w := range stage.Words {
		if strings.HasSuffix(strings.ToLower(w.Source), ":$false") { // a switch that is turned off
			continue
		}
		items := a.psValue(w, st, sc)
		if len(words) == 0 {
			items = []string{strings.Join(items, " ")}
			cmdlet = a.table.Cmdlets[strings.ToLower(items[0])] != nil
		}
		written := w.Source
		if !slices.ContainsFunc(w.Parts, func(part pwsh.Part) bool { return part.Kind != pwsh.Text }) && w.Members == nil {
			written = strings.Join(items, "")
		}
		switch last := len(words) - 1; {
		case cmdlet && w.Listed && last > 0 && a.spend(len(words[last].text)):
			words[last].text += listSeparator + strings.Join(items, listSeparator)
			words[last].written += "," + written
		case cmdlet:
			words = append(words, word{text: strings.Join(items, listSeparator), written: written})
		default: // a program gets a list's items as words of their own
			for _, item := range items {
				words, written = append(words, word{text: item, written: written}), ""
			}
		}
	}
	if stage.Dotted {
		words = append(wordsOf("."), words...)
	}
	a.viewWords(words, sc)
	return a.run(words, st, sc)
}

// psValue returns a word's items, and follows the commands inside it.
func (a *analysis) psValue(w *pwsh.Word, st state, sc scope) []string {
	if !a.spend(wordCost) {
		return nil
	}
	var items []string
	var text strings.Builder
	for _, part := range w.Parts {
		items = a.psPart(part, w, st, sc)
		text.WriteString(strings.Join(items, " "))
	}
	if a.spend(text.Len()); len(w.Parts) > 1 {
		items = []string{text.String()}
	}
	if w.Members == nil {
		return items
	}
	fedBy := a.feeders(nil, text.String())
	for _, block := range w.Arguments {
		fedBy = a.feeders(fedBy, strings.Join(a.psOutput(block, st, sc), ""))
	}
	if host := a.table.Programs["pwsh"]; w.Calls && !a.aside && a.spend(8*len(w.Source)) && host.Risky.MatchString(w.Parts[0].Text+strings.Join(w.Members, "")) {
		a.unknown(Action{Why: WhyCode, By: powerShell, Mentions: a.mentionedInCode(strings.ReplaceAll(w.Source, `\`, "/"), site{cwd: st.cwd, dialect: powerShell}, sc.remote)})
		for _, address := range literals(w.Source) {
			if strings.HasPrefix(address[0].text, "http") && strings.Contains(address[0].text, "://") {
				a.fetch(address[0].text, site{cwd: st.cwd, by: powerShell})
				fedBy = a.union(fedBy, a.table.Cmdlets["iwr"].Name) // a method that downloads counts as the cmdlet that does
			}
		}
	}
	if len(w.Members) == 1 && slices.Contains([]string{".fullname", ".path", ".pspath", ".source"}, strings.ToLower(w.Members[0])) {
		return items
	}
	return []string{a.newHole(hole{source: w.Source, fedBy: fedBy})}
}

func (a *analysis) psPart(part pwsh.Part, w *pwsh.Word, st state, sc scope) []string {
	switch part.Kind {
	case pwsh.Text:
		return []string{strings.ReplaceAll(part.Text, listSeparator, "")}
	case pwsh.Group:
		items := a.psOutput(part.Block, st, sc)
		if len(items) == 1 && len(w.Parts) == 1 && onlyHoles(items[0]) {
			items[0] = a.changeHoles(items[0], func(h *hole) { h.source = w.Source })
		}
		return items
	case pwsh.Script:
		// Whatever takes a block may run it, for each item of the pipeline.
		inner := sc.deeper()
		inner.in, inner.out, inner.repeated = nil, nil, true
		items := []string{a.newHole(hole{source: "$_"})}
		if sc.in != nil {
			items = strings.FieldsFunc(a.input(sc), func(r rune) bool { return r == '\n' || r == 0 })
		}
		a.each("_", items, st, func(in []state) outcome { return a.psBlock(part.Block, in, inner) })
		return []string{w.Source}
	case pwsh.Opaque:
		a.psOutput(part.Block, st, sc)
		return []string{a.newHole(hole{source: w.Source})}
	}
	name, exported := psVariable(part.Text)
	if items, known := st.list(name); known && a.spend(16*len(items)) {
		return items
	}
	switch name {
	case "true", "false":
		return []string{"$" + name}
	case "null":
		return nil
	case "TEMP", "TMP":
		return []string{a.disk.Temp}
	case "home", "pwd":
		name, exported = strings.ToUpper(name), true
	}
	if value, known := a.variable(st, name); known && exported {
		return []string{value.Str}
	}
	return []string{a.newHole(hole{source: "$" + part.Text})}
}
