package pwsh

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// maxNesting keeps brackets inside brackets from exhausting the stack.
const maxNesting = 100

var (
	// PowerShell takes typographic quotes and dashes for plain ones, and a lone carriage return for a line's end.
	plainMarks = strings.NewReplacer("‘", "'", "’", "'", "‚", "'", "‛", "'", "“", `"`, "”", `"`, "„", `"`, "–", "-", "—", "-", "―", "-",
		"\u00a0", " ", "\r\n", "\n", "\r", "\n")
	number      = regexp.MustCompile(`^(?i)(?:0x[0-9a-f]+|\d+(?:\.\d+)?)(?:[kmgt]b)?(?:$|[\s;|)},+*/%\]>-]|\.\.)`)
	redirection = regexp.MustCompile(`^[1-6*]?>(?:&[12]|>)?`)

	blockKeywords = []string{"if", "while", "do", "for", "foreach", "switch", "try", "function", "filter", "trap", "begin", "process", "end", "param"}
	flowKeywords  = []string{"return", "throw", "exit", "break", "continue"}
	rareKeywords  = []string{"class", "enum", "using", "data", "workflow", "configuration", "dynamicparam", "else", "elseif", "catch", "finally", "until"}
	continuations = map[string][]string{"if": {"elseif", "else"}, "try": {"catch", "finally"}, "do": {"while", "until"}}
)

// Parse returns the statements of a script.
func Parse(text string) (Block, error) {
	p := &parser{text: plainMarks.Replace(text)}
	block := p.block(0)
	return block, p.err
}

// block reads statements up to a closing bracket, or with 0, to the end.
func (p *parser) block(closer byte) (block Block) {
	p.enter()
	for p.space("\n;"); !p.done() && p.peek() != closer; p.space("\n;") {
		start := p.at
		if block = append(block, p.chain()...); p.at == start {
			p.fail("unexpected " + string(p.peek()))
		}
	}
	if closer != 0 && !p.accept(string(closer)) {
		p.fail("missing " + string(closer))
	}
	p.nesting--
	return block
}

// chain reads statements joined by && and ||.
func (p *parser) chain() Block {
	chain := Block{p.statement()}
	for p.space(""); p.accept("&&") || p.accept("||"); p.space("") {
		after := p.text[p.at-2 : p.at]
		p.space("\n")
		next := p.pipeline()
		next.After, chain = after, append(chain, next)
	}
	p.accept("&") // it runs in the background
	return chain
}

// keyword returns the next word in lower case, if it could be a keyword.
func (p *parser) keyword() string {
	start := p.at
	name := p.span(isLetter)
	whole := p.done() || p.sees(" \t\n({;)}")
	if p.at = start; !whole {
		return ""
	}
	return strings.ToLower(name)
}

func (p *parser) statement() *Statement {
	keyword := p.keyword()
	switch {
	case slices.Contains(blockKeywords, keyword):
		return p.compound(keyword)
	case slices.Contains(rareKeywords, keyword):
		p.fail("unsupported keyword " + keyword)
	case slices.Contains(flowKeywords, keyword):
		p.at += len(keyword)
		if p.space(""); p.atEnd() && p.peek() != '&' {
			return &Statement{}
		}
	}
	return p.pipeline()
}

func (p *parser) pipeline() *Statement {
	statement := &Statement{}
	for {
		stage := p.stage()
		if operators := stage.Operators; len(operators) > 0 && strings.HasSuffix(operators[len(operators)-1], "=") {
			return p.assignment(stage)
		}
		statement.Stages = append(statement.Stages, stage)
		end := p.at
		if p.space("\n"); strings.HasPrefix(p.rest(), "||") || !p.accept("|") { // a pipe may start the next line
			if p.err == nil {
				p.at = end
			}
			return statement
		}
		p.space("\n")
	}
}

// assignment reads the right side. The target is kept as a condition, since its index may hold commands.
func (p *parser) assignment(target *Stage) *Statement {
	statement := &Statement{Assigns: "?", Appends: target.Operators[len(target.Operators)-1] != "="}
	if n := len(target.Words); n == 0 {
		p.fail("nothing to assign to")
	} else if last := target.Words[n-1]; len(last.Parts) == 1 && last.Parts[0].Kind == Variable && last.Members == nil && !last.Listed {
		statement.Assigns = cmp.Or(last.Parts[0].Text, "?")
	}
	statement.Conditions = []Block{{{Stages: []*Stage{target}}}}
	if p.space("\n"); p.enter() {
		statement.Bodies = []Block{{p.statement()}}
	}
	p.nesting--
	return statement
}

func (p *parser) compound(keyword string) *Statement {
	statement := &Statement{Keyword: keyword}
	p.at += len(keyword)
	for last := keyword; p.err == nil; {
		switch p.space("\n,"); {
		case p.accept("("):
			statement.Conditions = append(statement.Conditions, p.condition(statement))
			if keyword == "param" || keyword == "do" {
				return statement
			}
		case p.accept("{"):
			if keyword == "switch" {
				statement.Bodies = p.clauses(func() Block { return p.wordAsBlock() })
			} else {
				statement.Bodies = append(statement.Bodies, p.block('}'))
			}
			end := p.at
			p.space("\n")
			next := p.keyword()
			if last == "else" || !slices.Contains(continuations[keyword], next) {
				if p.err == nil {
					p.at = end
				}
				return statement
			}
			last, p.at = next, p.at+len(next)
		case p.peek() == '[':
			p.typeName()
		case (keyword == "function" || keyword == "filter" || keyword == "switch") && !p.atEnd():
			if name := p.span(func(c byte) bool { return isName(c) || c == '-' || c == ':' }); name == "" || strings.HasPrefix(strings.ToLower(name), "-f") {
				p.fail("unsupported " + keyword)
			}
		default:
			p.fail("unfinished " + keyword)
		}
	}
	return statement
}

func (p *parser) condition(statement *Statement) Block {
	if p.space("\n"); statement.Keyword == "foreach" && p.accept("$") {
		statement.Variable = p.variable()
		if p.space("\n"); p.keyword() != "in" {
			p.fail("foreach needs in")
		} else {
			p.at += len("in")
		}
	}
	return p.block(')')
}

// clauses reads the entries of a switch or a hash table, up to the closing brace.
func (p *parser) clauses(entry func() Block) (blocks []Block) {
	p.enter()
	for p.space("\n;"); !p.done() && p.peek() != '}'; p.space("\n;") {
		blocks = append(blocks, entry())
	}
	if !p.accept("}") {
		p.fail("missing }")
	}
	p.nesting--
	return blocks
}

func (p *parser) wordAsBlock() Block {
	return Block{{Stages: []*Stage{{Expression: true, Words: []*Word{p.argument()}}}}}
}

func (p *parser) atEnd() bool { return p.done() || p.sees("\n;|&)}") }

func (p *parser) stage() *Stage {
	stage, start := &Stage{}, p.at
	switch rest := p.rest(); {
	case p.accept("&"):
	case len(rest) > 1 && rest[0] == '.' && strings.IndexByte(" \t$'\"({", rest[1]) >= 0:
		stage.Dotted = p.accept(".")
	default:
		stage.Expression = p.sees(`$'"([@{!,+-`) || number.MatchString(rest[:min(len(rest), 64)])
	}
	for listed := false; ; {
		if p.space(""); listed {
			p.space("\n")
		}
		if p.atEnd() || stage.Expression && p.peek() == ']' {
			break
		}
		switch {
		case p.redirect(stage):
		case p.accept(","):
			listed = true
		case stage.Expression && p.operator(stage):
			if strings.HasSuffix(stage.Operators[len(stage.Operators)-1], "=") {
				return stage
			}
		case !stage.Expression && p.accept("--% "): // the rest of the line is passed on as it is
			for field := range strings.FieldsSeq(p.span(func(c byte) bool { return c != '\n' && c != '|' })) {
				stage.Words = append(stage.Words, &Word{Parts: []Part{{Text: strings.ReplaceAll(field, `"`, "")}}, Source: field})
			}
		default:
			read := p.argument
			if stage.Expression {
				read = p.operand
			}
			word := read()
			word.Listed, listed, stage.Words = listed, false, append(stage.Words, word)
		}
	}
	if stage.Source = strings.TrimSpace(p.text[start:p.at]); len(stage.Words) == 0 {
		p.fail("a command is missing")
	}
	return stage
}

func (p *parser) redirect(stage *Stage) bool {
	if p.peek() == '<' {
		p.fail("< is reserved")
		return true
	}
	if !p.sees(">123456*") {
		return false
	}
	operator := redirection.FindString(p.rest()[:min(len(p.rest()), 4)])
	if p.at += len(operator); operator == "" || strings.Contains(operator, "&") {
		return operator != ""
	}
	p.space("")
	stage.Redirections = append(stage.Redirections, Redirection{strings.IndexByte(">1*", operator[0]) >= 0, strings.HasSuffix(operator, ">>"), p.argument()})
	return true
}

// operator reads an operator of an expression. What it applies to may be on the next line.
func (p *parser) operator(stage *Stage) bool {
	start := p.at
	switch {
	case p.accept("++"), p.accept("--"):
		stage.Operators = append(stage.Operators, p.text[start:p.at])
		return true
	case p.accept(".."), p.accept("="):
	case p.accept("-"):
		if p.span(isLetter) == "" {
			p.accept("=")
		}
	case p.sees("+*/%!?:"):
		p.at++
		p.accept("=")
	default:
		return false
	}
	stage.Operators = append(stage.Operators, p.text[start:p.at])
	p.space("\n")
	return true
}
