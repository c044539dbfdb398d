package wire

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// UserTexts returns the text blocks of the user messages before the model's
// first turn, where a child's brief or a summary is.
func (r *Request) UserTexts() []string {
	var texts []string
	for _, t := range r.turns {
		if t.speaker == model {
			break
		}
		if t.speaker == user {
			texts = appendTexts(texts, t.content)
		}
	}
	return texts
}

// LastUserText returns the text blocks of the last user message, joined by
// newlines. Tool results are not among them.
func (r *Request) LastUserText() string {
	return strings.Join(appendTexts(nil, r.lastUserContent()), "\n")
}

// LastUserTextStartsWith reports whether any text block of the last user
// message starts with the prefix. It decodes only that much of each.
func (r *Request) LastUserTextStartsWith(prefix string) bool {
	for text := range r.lastUserContent().texts {
		if bytes.HasPrefix(unquoteStart(text.raw(), len(prefix)), []byte(prefix)) {
			return true
		}
	}
	return false
}

// SystemAfter finds the first block of system text that contains the marker,
// and returns up to n bytes that follow it there. System text is the system or
// instructions field, and the system and developer messages that come first.
func (r *Request) SystemAfter(marker string, n int) (after string, found bool) {
	contents := []value{r.root.get(keySystem), r.root.get(keyInstructions)}
	for _, t := range r.preamble() {
		contents = append(contents, t.content)
	}
	for _, content := range contents {
		for text := range content.texts {
			if _, rest, ok := bytes.Cut(text.text(), []byte(marker)); ok {
				return truncate(rest, n), true
			}
		}
	}
	return "", false
}

func (r *Request) lastUserContent() value {
	for _, t := range slices.Backward(r.turns) {
		if t.speaker == user {
			return t.content
		}
	}
	return value{}
}

// texts ranges over the strings of some content: itself, or its blocks' text.
func (v value) texts(yield func(value) bool) {
	if v.is(kindString) {
		yield(v)
		return
	}
	for block := range v.children {
		if text := block.get(keyText); text.exists() && !yield(text) {
			return
		}
	}
}

func appendTexts(texts []string, content value) []string {
	for text := range content.texts {
		texts = append(texts, string(text.text()))
	}
	return texts
}

// truncate returns at most n bytes of the text, in whole characters.
func truncate(text []byte, n int) string {
	n = min(max(n, 0), len(text))
	for 0 < n && n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	return string(text[:n])
}
