package actions

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// viewWords adds a command to Commands, as it is written.
func (a *analysis) viewWords(words []word, sc scope) {
	a.viewCommand(writtenLine(words), sc)
}

func writtenLine(words []word) string {
	var line strings.Builder
	for i, w := range words {
		if w.written != "" || w.text == "" {
			if i > 0 {
				line.WriteByte(' ')
			}
			line.WriteString(w.written)
		}
	}
	return line.String()
}

// unquote returns a word without its quotes, and with expansions left as they are written.
func (sh *shell) unquote(w *syntax.Word) string {
	if len(w.Parts) == 1 {
		return sh.unquotePart(w.Parts[0], "")
	}
	return sh.unquoteParts(w.Parts, "")
}

func (sh *shell) unquoteParts(parts []syntax.WordPart, escapable string) string {
	var out strings.Builder
	for _, part := range parts {
		out.WriteString(sh.unquotePart(part, escapable))
	}
	return out.String()
}

func (sh *shell) unquotePart(part syntax.WordPart, escapable string) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, escapable)
	case *syntax.SglQuoted:
		if !part.Dollar {
			return part.Value
		}
		literal, _ := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{part}}) // it expands nothing
		return literal
	case *syntax.DblQuoted:
		return sh.unquoteParts(part.Parts, "\"\\$`")
	}
	return sh.sourceOf(part)
}

// unescape removes the backslashes before some characters, or before all when none are given.
func unescape(text, escapable string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0) {
			i++
		}
		out = append(out, text[i])
	}
	return string(out)
}

func (sh *shell) sourceOf(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(sh.source))
	return sh.source[min(int(node.Pos().Offset()), end):end]
}

// upTo returns the text before the first of some characters, or all of it.
func upTo(text, characters string) string {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i]
	}
	return text
}
