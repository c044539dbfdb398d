package pwsh

import (
	"strconv"
	"strings"
)

// wordEnds holds the characters that end a bare word.
const wordEnds = " \t\f\v\n;|&,(){}"

// argument reads one word of a command.
func (p *parser) argument() *Word {
	word, start := &Word{}, p.at
	if p.value(word) {
		// A variable may go on as a bare word, as in $HOME\a, unless a member follows it.
		if p.members(word); word.Parts[0].Kind == Variable && word.Members == nil {
			p.bare(word)
		}
	} else if p.bare(word); p.at == start {
		p.fail("unexpected " + string(p.peek()))
	}
	if word.Source = p.text[start:p.at]; strings.HasPrefix(word.Source, "-") && strings.Contains(word.Source, "`\n") {
		p.fail("a parameter runs into the next line") // PowerShell may take that line for a command
	}
	return word
}

// operand reads one value of an expression.
func (p *parser) operand() *Word {
	word, start := &Word{}, p.at
	switch {
	case p.value(word):
	case p.peek() == '[':
		word.Parts = []Part{{Kind: Opaque, Text: p.typeName()}}
	case p.sees("0123456789"):
		word.Parts = []Part{{Text: p.span(isName)}}
	default:
		p.fail("a value is missing")
	}
	p.members(word)
	word.Source = p.text[start:p.at]
	return word
}

// value reads a string, a variable or something in brackets, if one is next.
func (p *parser) value(word *Word) bool {
	switch {
	case p.accept("@'"):
		word.addText(p.hereString('\''))
	case p.accept(`@"`):
		inner := &parser{text: p.hereString('"'), nesting: p.nesting}
		if inner.expandable(word, 0); inner.err != nil {
			p.fail("bad here-string")
		}
	case p.accept("'"):
		p.singleQuoted(word)
	case p.accept(`"`):
		p.expandable(word, '"')
	case p.accept("@("), p.accept("("):
		word.Parts = append(word.Parts, Part{Kind: Group, Block: p.block(')')})
	case p.accept("@{"):
		part := Part{Kind: Opaque}
		for _, entry := range p.clauses(p.hashEntry) {
			part.Block = append(part.Block, entry...)
		}
		word.Parts = append(word.Parts, part)
	case p.accept("{"):
		word.Parts = append(word.Parts, Part{Kind: Script, Block: p.block('}')})
	case p.peek() == '@' && p.at+1 < len(p.text) && isName(p.text[p.at+1]):
		p.at++
		word.Parts = append(word.Parts, Part{Kind: Opaque, Text: p.span(func(c byte) bool { return strings.IndexByte(wordEnds, c) < 0 })})
	default:
		return p.dollar(word)
	}
	return true
}

func (p *parser) hashEntry() (block Block) {
	if p.span(func(c byte) bool { return isName(c) || c == '-' }) == "" {
		block = Block{{Stages: []*Stage{{Expression: true, Words: []*Word{p.operand()}}}}}
	}
	if p.space(""); !p.accept("=") {
		p.fail("a hash table needs =")
	}
	p.space("\n")
	return append(block, p.statement())
}

// dollar reads a variable or $(...), if one is next.
func (p *parser) dollar(word *Word) bool {
	if p.accept("$(") {
		word.Parts = append(word.Parts, Part{Kind: Group, Block: p.block(')')})
		return true
	}
	if rest := p.rest(); len(rest) < 2 || rest[0] != '$' || !isName(rest[1]) && strings.IndexByte("{?$^", rest[1]) < 0 {
		return false
	}
	p.at++
	word.Parts = append(word.Parts, Part{Kind: Variable, Text: p.variable()})
	return true
}

func (p *parser) variable() string {
	start := p.at
	switch {
	case p.accept("{"):
		name := p.span(func(c byte) bool { return c != '}' })
		if !p.accept("}") || strings.ContainsAny(name, "`\\/.") { // ${C:\a} is a file's content
			p.fail("unsupported variable")
		}
		return name
	case p.sees("?$^"):
		p.at++
	default:
		if p.span(isName); p.peek() == ':' && p.at+1 < len(p.text) && isName(p.text[p.at+1]) {
			p.at++
			p.span(isName)
		}
	}
	return p.text[start:p.at]
}

// members reads the properties, calls and indexes after a value.
func (p *parser) members(word *Word) {
	for p.err == nil {
		start := p.at
		switch {
		case p.accept("["):
			word.Members, word.Arguments = append(word.Members, "["), append(word.Arguments, p.block(']'))
			continue
		case strings.HasPrefix(p.rest(), ".."), !p.accept("::") && !p.accept("."):
			return
		case p.span(isName) != "":
		case p.sees(`$'"(`): // the member's name is computed
			if !p.enter() {
				return
			}
			name := &Word{}
			p.value(name)
			p.nesting--
			word.Arguments = append(word.Arguments, Block{{Stages: []*Stage{{Expression: true, Words: []*Word{name}}}}})
		default:
			p.at = start
			return
		}
		word.Members = append(word.Members, p.text[start:p.at])
		if p.accept("(") {
			word.Calls, word.Arguments = true, append(word.Arguments, p.block(')'))
		} else if p.accept("{") { // as in .ForEach{...}
			word.Calls, word.Arguments = true, append(word.Arguments, p.block('}'))
		}
	}
}

func (p *parser) typeName() string {
	start := p.at
	for depth := 0; !p.done(); {
		switch p.at++; p.text[p.at-1] {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return p.text[start:p.at]
			}
		case '{', '\n':
			p.fail("unsupported type")
		}
	}
	p.fail("missing ]")
	return ""
}

// bare reads the rest of a word that has no quotes around it.
func (p *parser) bare(word *Word) {
	var text strings.Builder
	flush := func() {
		if text.Len() > 0 {
			word.addText(text.String())
			text.Reset()
		}
	}
	for !p.done() && !p.sees(wordEnds) {
		switch {
		case p.accept("`"):
			text.WriteString(p.escape())
		case p.sees(`'"$`):
			flush()
			if !p.value(word) {
				text.WriteByte('$')
				p.at++
			}
		default:
			text.WriteByte(p.peek())
			p.at++
		}
	}
	flush()
}

func (p *parser) singleQuoted(word *Word) {
	var text strings.Builder
	for {
		text.WriteString(p.span(func(c byte) bool { return c != '\'' }))
		if !p.accept("''") {
			break
		}
		text.WriteByte('\'')
	}
	if !p.accept("'") {
		p.fail("missing '")
	}
	word.addText(text.String())
}

// expandable reads a string with variables in it, up to a closing quote, or with 0, to the end.
func (p *parser) expandable(word *Word, closer byte) {
	var text strings.Builder
	for !p.done() {
		switch {
		case closer != 0 && p.accept(`""`):
			text.WriteByte('"')
		case closer != 0 && p.accept(`"`):
			word.addText(text.String())
			return
		case p.accept("`"):
			text.WriteString(p.escape())
		case p.peek() == '$':
			word.addText(text.String())
			start := p.at
			if text.Reset(); !p.dollar(word) {
				text.WriteByte('$')
				p.at++
			} else if closer != 0 && strings.Contains(p.text[start:p.at], `""`) {
				p.fail("doubled quotes inside $(...)") // PowerShell halves them before it parses what is inside
			}
		default:
			text.WriteByte(p.peek())
			p.at++
		}
	}
	if word.addText(text.String()); closer != 0 {
		p.fail(`missing "`)
	}
}

func (p *parser) hereString(quote byte) string {
	p.span(func(c byte) bool { return c == ' ' || c == '\t' })
	end := strings.Index(p.rest(), "\n"+string(quote)+"@")
	if p.peek() != '\n' || end < 0 {
		p.fail("bad here-string")
		return ""
	}
	text := p.rest()[min(1, end):end]
	p.at += end + 3
	return text
}

// escape reads what follows a backtick.
func (p *parser) escape() string {
	if p.done() {
		return "`"
	}
	if p.accept("u{") {
		code, err := strconv.ParseUint(p.span(isName), 16, 21)
		if !p.accept("}") || err != nil {
			p.fail("bad escape")
		}
		return string(rune(code))
	}
	p.at++
	if i := strings.IndexByte("0abefnrtv", p.text[p.at-1]); i >= 0 {
		return "\x00\a\b\x1b\f\n\r\t\v"[i : i+1]
	}
	return p.text[p.at-1 : p.at]
}

func (w *Word) addText(text string) { w.Parts = append(w.Parts, Part{Text: text}) }
