package actions

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

var (
	findRunners = []string{"-exec", "-execdir", "-ok", "-okdir"}
	// findNeutral holds the words of an expression that are true of every file.
	findNeutral = []string{"-depth", "-d", "-xdev", "-mount", "-follow", "-mindepth", "-noleaf", "-ignore_readdir_race", "-regextype", "-H", "-L", "-P", "-E", "-x", "-s"}
	findPrints  = []string{"-print", "-print0", "-printf", "-ls", "-fprint", "-fprint0", "-fprintf", "-fls"}
)

// parseFind reads find's folders as operands, and each word of its expression as an option.
func (c *command) parseFind() {
	inExpression := false
	for i := 0; i < len(c.args); i++ {
		text := c.args[i].text
		if !strings.HasPrefix(text, "-") && !slices.Contains([]string{"(", ")", "!", ","}, text) {
			if !inExpression {
				c.Operands = append(c.Operands, table.Operand{Text: text, Index: i})
			}
			continue
		}
		inExpression = inExpression || len(c.Operands) > 0 || len(text) != 2
		given := table.Given{Name: text, Index: i}
		if slices.Contains(findRunners, text) {
			for i++; i < len(c.args) && c.args[i].text != ";" && (c.args[i].text != "+" || c.args[i-1].text != "{}"); i++ {
				given.Values = append(given.Values, c.args[i].text)
			}
		} else if option := c.row.Options[text]; option != nil {
			given.Name, given.Spellings, given.Role = option.Name, option.Spellings, option.Role
			for ; len(given.Values) < option.Takes && i+1 < len(c.args); i++ {
				given.Values = append(given.Values, c.args[i+1].text)
			}
		}
		c.Help = c.Help || i == 0 && (text == "--help" || text == "--version")
		c.Options = append(c.Options, given)
	}
}

func (c *command) find() {
	roots := c.operandTexts()
	if len(roots) == 0 {
		roots = []string{"."}
	}
	if c.Has("-files0-from") {
		roots = []string{c.newHole(hole{source: "*", fromInput: true})}
	}
	prints := -1
	for i, given := range c.Options {
		switch {
		case given.Name == "-delete" && !c.sc.remote:
			c.searched(c.findSearch(roots, i), table.Delete, c.at)
		case slices.Contains(findRunners, given.Name):
			each := c.newHole(hole{source: "{}", found: c.findSearch(roots, i), fedBy: []string{c.at.by}})
			words := slices.Clone(c.args[given.Index+1:][:len(given.Values)])
			for j := range words {
				words[j].text = strings.ReplaceAll(words[j].text, "{}", each)
			}
			c.start(words)
		case given.Role.Has(table.Access) && len(given.Values) > 0 && !c.sc.remote:
			c.file(word{text: given.Values[0]}, given.Role, c.at)
		case given.Name == "-print" || given.Name == "-print0":
			prints = i
		}
	}
	if c.sc.out == nil {
		return
	}
	if c.Has("-printf", "-ls") || c.started && prints < 0 {
		c.emit("")
	} else {
		c.emit(c.newHole(hole{source: "{}", found: c.findSearch(roots, prints), fedBy: []string{c.at.by}}) + "\n")
	}
}

// findSearch returns the files that reach one word of the expression, or with -1, those for which all of it is true.
func (c *command) findSearch(roots []string, goal int) *search {
	c.spend(wordCost * (len(c.Options) + len(roots)))
	s := &search{}
	for _, root := range roots {
		s.roots = append(s.roots, c.joined(root, c.at))
	}
	for i, given := range c.Options {
		if goal >= 0 && i >= goal {
			break
		}
		if (given.Name == "-name" || given.Name == "-iname") && len(given.Values) > 0 && (i == 0 || c.Options[i-1].Name != "!" && c.Options[i-1].Name != "-not") {
			s.names = append(s.names, given.Values[0])
		}
		s.partial = s.partial || len(given.Name) > 1 && given.Name != "-delete" && !slices.Contains(findNeutral, given.Name) && !slices.Contains(findPrints, given.Name)
	}
	patterns := map[int]*regexp.Regexp{}
	s.filter = func(root int) disk.Filter {
		return func(rel string, folder bool) (keep, enter bool) {
			e := findExpression{words: c.Options, patterns: patterns, goal: goal, rel: rel, path: disk.Child(roots[root], rel), folder: folder}
			if !c.spend(8 * len(c.Options)) {
				return false, false
			}
			result := e.or(certain, 0)
			return !e.tooDeep && (e.reached || goal < 0 && result != never), !e.pruned && !e.tooDeep
		}
	}
	return s
}

// chance is a truth value for tests that only running could settle, such as -mtime.
type chance int

const (
	never chance = iota
	maybe
	certain
)

// findExpression evaluates find's expression for one file.
type findExpression struct {
	words     []table.Given
	patterns  map[int]*regexp.Regexp
	at, goal  int
	rel, path string
	folder    bool

	reached, pruned, tooDeep bool
}

func (e *findExpression) accept(names ...string) bool {
	if e.at < len(e.words) && slices.Contains(names, e.words[e.at].Name) {
		e.at++
		return true
	}
	return false
}

// or evaluates alternatives. live is the chance that find gets this far for the file.
func (e *findExpression) or(live chance, depth int) chance {
	result := e.and(live, depth)
	for e.accept("-o", "-or", ",") {
		result = max(result, e.and(min(live, certain-result), depth))
	}
	return result
}

func (e *findExpression) and(live chance, depth int) chance {
	result := certain
	for e.at < len(e.words) && !slices.Contains([]string{"-o", "-or", ",", ")"}, e.words[e.at].Name) {
		negated := false
		for e.accept("!", "-not") {
			negated = !negated
		}
		var one chance
		if depth < maxDepth && e.accept("(") {
			one = e.or(min(live, result), depth+1)
			e.accept(")")
		} else {
			one = e.primary(min(live, result))
		}
		if negated {
			one = certain - one
		}
		result = min(result, one)
	}
	return result
}

func (e *findExpression) primary(live chance) chance {
	if e.at == len(e.words) {
		return maybe
	}
	given, value := e.words[e.at], ""
	if len(given.Values) > 0 {
		value = given.Values[0]
	}
	e.reached = e.reached || e.at == e.goal && live != never
	e.at++
	switch given.Name {
	case "-name", "-iname":
		return e.matches(value, path.Base(e.rel), given.Name == "-iname")
	case "-path", "-ipath":
		return e.matches(value, e.path, given.Name == "-ipath")
	case "-type":
		if value == "d" && e.folder {
			return certain
		} else if strings.Contains(value, "d") != e.folder && !hasHole(value) && len(value) == 1 {
			return never
		}
		return maybe
	case "-maxdepth":
		e.tooDeep = len(value) == 1 && strings.Count(e.rel, "/") >= int(value[0]-'0')
	case "-prune":
		e.pruned = live == certain
	case "-a", "-and", "-delete":
	default:
		if !slices.Contains(findNeutral, given.Name) && !slices.Contains(findPrints, given.Name) {
			return maybe
		}
	}
	return certain
}

func (e *findExpression) matches(glob, text string, foldCase bool) chance {
	expression, compiled := e.patterns[e.at]
	if !compiled {
		expression = compileGlob(glob, foldCase)
		e.patterns[e.at] = expression
	}
	switch {
	case expression == nil:
		return maybe
	case expression.MatchString(text):
		return certain
	}
	return never
}

// compileGlob returns nil for a pattern that is computed or malformed.
func compileGlob(glob string, foldCase bool) *regexp.Regexp {
	mode := pattern.EntireString
	if foldCase {
		mode |= pattern.NoGlobCase
	}
	source, err := pattern.Regexp(glob, mode)
	if err != nil || hasHole(glob) || len(glob) > maxMentionBytes {
		return nil
	}
	expression, _ := regexp.Compile(source) // nil if malformed
	return expression
}
