package actions

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A hole is a part of a word that the call does not show, such as $X or $(date). In text it is one character from
// Unicode's last private plane, so it passes through expansion, variables and a nested "sh -c" like any other.
type hole struct {
	// source is the part as it was written.
	source string
	// fedBy lists the programs whose output it is.
	fedBy []string
	// plain says that it cannot lead out of a folder, as a name with no slash cannot.
	plain bool
	// fromInput says that it is an item of standard input, as for xargs.
	fromInput bool
	// found is set when it stands for each file of a search, and pipe when it names one, as <(...) does.
	found *search
	pipe  *stream
}

const (
	firstHole = 0x100000
	lastHole  = 0x10FFFD
	// holeByte starts the UTF-8 form of every hole, and of no other character.
	holeByte = 0xF4
)

func (a *analysis) newHole(h hole) string {
	if firstHole+len(a.holes) == lastHole {
		return string(rune(lastHole)) // holeOf knows nothing about this one
	}
	if hasHole(h.source) {
		h.source = a.show(h.source)
	}
	a.holes = append(a.holes, h)
	return string(rune(firstHole + len(a.holes) - 1))
}

func (a *analysis) holeOf(r rune) hole {
	if i := int(r - firstHole); i < len(a.holes) {
		return a.holes[i]
	}
	return hole{source: "*"}
}

func isHole(r rune) bool { return r >= firstHole }

func hasHole(text string) bool {
	return strings.IndexByte(text, holeByte) >= 0 && strings.ContainsFunc(text, isHole)
}

// onlyHoles reports whether text has holes, and nothing else but white space.
func onlyHoles(text string) bool {
	return hasHole(text) && !strings.ContainsFunc(text, func(r rune) bool { return !isHole(r) && r > ' ' })
}

// leadingHole returns the hole that text starts with, and the text after it.
func (a *analysis) leadingHole(text string) (h hole, rest string, ok bool) {
	if r, size := utf8.DecodeRuneInString(text); isHole(r) {
		return a.holeOf(r), text[size:], true
	}
	return hole{}, text, false
}

// show returns text with each hole as it was written.
func (a *analysis) show(text string) string {
	if !hasHole(text) {
		return text
	}
	return replaceHoles(text, func(r rune) string {
		if source := a.holeOf(r).source; a.spend(len(source)) {
			return source
		}
		return "*"
	})
}

// starred returns text with "*" for each hole.
func starred(text string) string {
	if !hasHole(text) {
		return text
	}
	return replaceHoles(text, func(rune) string { return "*" })
}

func replaceHoles(text string, with func(rune) string) string {
	var out strings.Builder
	for _, r := range text {
		if isHole(r) {
			out.WriteString(with(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// changeHoles returns text with a changed copy of each hole.
func (a *analysis) changeHoles(text string, change func(*hole)) string {
	if !hasHole(text) {
		return text
	}
	return replaceHoles(text, func(r rune) string {
		h := a.holeOf(r)
		change(&h)
		return a.newHole(h)
	})
}

// feeders adds the programs that the holes of a text come from.
func (a *analysis) feeders(programs []string, text string) []string {
	if hasHole(text) {
		for _, r := range text {
			if isHole(r) {
				programs = a.union(programs, a.holeOf(r).fedBy...)
			}
		}
	}
	return programs
}

// union returns a list with more names, and leaves the list that it was given as it is.
func (a *analysis) union(list []string, names ...string) []string {
	list = slices.Clip(list)
	for _, name := range names {
		if a.spend(8*len(list)) && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

// stream is what a pipe, a here-document or a substitution carries.
type stream struct {
	// pieces holds what each command printed. Output that the call does not show is a hole.
	pieces []string
	// from lists the programs that it has passed through.
	from []string
	// file is set when it is a file's content.
	file string
	// sifted says that only some of its lines may come through.
	sifted bool
}

func (s *stream) text() string {
	if len(s.pieces) > 1 {
		s.pieces = []string{strings.Join(s.pieces, "")}
	}
	if len(s.pieces) == 0 {
		return ""
	}
	return s.pieces[0]
}

// input returns the text of a command's standard input, which is a hole when it is the terminal.
func (a *analysis) input(sc scope) string {
	if sc.in == nil {
		return a.newHole(hole{source: "*"})
	}
	if text := sc.in.text(); a.spend(len(text)) {
		return text
	}
	return ""
}
