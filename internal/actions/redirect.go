package actions

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// redirection is a file that the shell opens for a command.
type redirection struct {
	word word
	role table.Role
	// content gathers what the command prints into it.
	content *stream
	appends bool
}

// redirect returns the scope that a command's redirections give it, and their files.
func (sh *shell) redirect(redirects []*syntax.Redirect, st state, sc scope) (scope, []redirection) {
	if len(redirects) == 0 {
		return sc, nil
	}
	e := sh.expander(st, sc)
	var files []redirection
	for _, r := range redirects {
		descriptor := ""
		if r.N != nil {
			descriptor = r.N.Value
		}
		var in *stream
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			in = &stream{pieces: []string{e.document(r)}}
			in.from = sh.feeders(nil, in.text())
		case syntax.WordHdoc:
			in = &stream{pieces: []string{e.single(expand.Literal, r.Word) + "\n"}}
			in.from = sh.feeders(nil, in.text())
		case syntax.DplIn:
			sh.substitutions(r.Word, st, sc)
		case syntax.RdrIn, syntax.RdrInOut:
			for _, w := range e.fields([]*syntax.Word{r.Word}) {
				role := table.Read
				if r.Op == syntax.RdrInOut {
					role |= table.Write
				}
				files, in = append(files, redirection{word: w, role: role}), sh.fileStream(w.text)
			}
		default:
			for _, w := range e.fields([]*syntax.Word{r.Word}) {
				if r.Op == syntax.DplOut && strings.Trim(w.text, "0123456789-") == "" {
					if descriptor == "" || descriptor == "1" {
						sc.out = nil
					}
					continue
				}
				file := redirection{word: w, role: table.Write, appends: r.Op == syntax.AppOut || r.Op == syntax.AppAll}
				if (descriptor == "" || descriptor == "1") && w.text != "/dev/stdout" {
					file.content = &stream{}
					sc.out = file.content
				}
				files = append(files, file)
			}
		}
		if in != nil && (descriptor == "" || descriptor == "0") {
			sc.in = in
		}
	}
	return sc, files
}

// fileStream returns the content of a file as a command's input.
func (a *analysis) fileStream(name string) *stream {
	if h, _, _ := a.leadingHole(name); h.pipe != nil {
		return h.pipe
	}
	if name == "/dev/null" {
		return &stream{}
	}
	return &stream{pieces: []string{a.newHole(hole{source: "*"})}, file: name}
}

func (e *expander) document(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	var text string
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) { // it is quoted
		text = r.Hdoc.Lit()
	} else {
		text = e.single(expand.Document, r.Hdoc)
	}
	if r.Op != syntax.DashHdoc {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimLeft(line, "\t"))
	}
	return out.String()
}

// reportRedirections reports the files, once the command has shown what it prints.
func (a *analysis) reportRedirections(files []redirection, st state, sc scope) {
	for _, file := range files {
		if sc.remote {
			return
		}
		at := site{cwd: st.cwd, by: "shell", dialect: sc.dialect}
		if host, ok := strings.CutPrefix(file.word.text, "/dev/tcp/"); ok { // bash opens a connection
			a.fetch("tcp://"+strings.Replace(host, "/", ":", 1), at)
			continue
		}
		path := a.locate(file.word.text, at)
		before := a.written[path]
		a.file(file.word, file.role, at)
		if !file.role.Has(table.Write) {
			continue
		}
		if h, _, _ := a.leadingHole(file.word.text); h.pipe == nil && strings.HasPrefix(file.word.written, "~") {
			a.viewPath(st.cwd, file.word.written)
		} else if h.pipe == nil {
			a.viewPath(st.cwd, file.word.text)
		}
		if _, noted := a.written[path]; noted && file.content != nil {
			if !file.appends {
				before = ""
			}
			if text := file.content.text(); a.spend(len(before)) {
				a.written[path] = before + text
			}
		}
	}
}
