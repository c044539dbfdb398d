package pwsh

import (
	"fmt"
	"strings"
)

type parser struct {
	text    string
	at      int
	nesting int
	err     error
}

// fail keeps the first error, and moves to the end so that every loop stops.
func (p *parser) fail(what string) {
	if p.err == nil {
		p.err = fmt.Errorf("byte %d: %s", p.at, what)
	}
	p.at = len(p.text)
}

func (p *parser) rest() string { return p.text[p.at:] }

func (p *parser) done() bool { return p.at >= len(p.text) }

// peek returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.done() {
		return 0
	}
	return p.text[p.at]
}

func (p *parser) sees(characters string) bool {
	return !p.done() && strings.IndexByte(characters, p.peek()) >= 0
}

func (p *parser) accept(prefix string) bool {
	found := strings.HasPrefix(p.rest(), prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

// space skips blanks and comments, and any of some other characters.
func (p *parser) space(also string) {
	for {
		switch {
		case p.sees(" \t\f\v"), p.sees(also):
			p.at++
		case p.accept("`\n"), p.accept("` "), p.accept("`\t"):
		case p.accept("<#"):
			if end := strings.Index(p.rest(), "#>"); end >= 0 {
				p.at += end + 2
			} else {
				p.fail("a comment is not closed")
			}
		case p.peek() == '#':
			p.span(func(c byte) bool { return c != '\n' })
		default:
			return
		}
	}
}

func (p *parser) span(belongs func(byte) bool) string {
	start := p.at
	for !p.done() && belongs(p.peek()) {
		p.at++
	}
	return p.text[start:p.at]
}

// enter reports whether one more level of nesting is allowed. Its caller lowers nesting again.
func (p *parser) enter() bool {
	if p.nesting++; p.nesting > maxNesting {
		p.fail("nested too deeply")
	}
	return p.err == nil
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isName(c byte) bool   { return isLetter(c) || '0' <= c && c <= '9' || c == '_' || c >= 0x80 }
