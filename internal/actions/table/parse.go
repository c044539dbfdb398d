package table

import (
	"cmp"
	"slices"
	"strings"
)

// Parsed is a command's arguments, read by its row.
type Parsed struct {
	// Row is the row of the innermost subcommand, and Rule is its rule for the options given.
	Row *Row
	Rule
	Traits Trait
	// Subcommands holds each under its one name.
	Subcommands []string
	Operands    []Operand
	Options     []Given
	// Dashes is the number of operands before "--", or -1.
	Dashes int
	// Help says that the program only describes itself.
	Help bool

	rows []*Row
}

// Operand is a word that is neither an option nor a subcommand.
type Operand struct {
	Text string
	// Index is its place among the arguments.
	Index int
	Role  Role
}

// Given is one use of an option.
type Given struct {
	Name      string
	Spellings []string
	Values    []string
	// Role is that of the last value, and Index is the place of the word that holds it.
	Role  Role
	Index int
}

// Has reports whether an option was given. "NAME=VALUE" asks for one value.
func (p *Parsed) Has(names ...string) bool {
	for _, name := range names {
		name, value, exact := strings.Cut(name, "=")
		for i := range p.Options {
			if given := &p.Options[i]; given.Name == name && (!exact || slices.Contains(given.Values, value)) {
				return true
			}
		}
	}
	return false
}

// Value returns the last value given to an option, and whether the option was given.
func (p *Parsed) Value(name string) (value string, given bool) {
	for _, option := range p.Options {
		if option.Name == name {
			given = true
			if len(option.Values) > 0 {
				value = option.Values[len(option.Values)-1]
			}
		}
	}
	return value, given
}

// Parse reads the words after a program's name.
func (r *Row) Parse(args []string) *Parsed {
	p := &Parsed{Row: r, Traits: r.Traits, Dashes: -1, rows: []*Row{r}}
	open := !r.Traits.Has(Plain)
	for i := 0; i < len(args); i++ {
		word := args[i]
		switch {
		case open && word == "--" && p.Dashes < 0:
			p.Dashes, open = len(p.Operands), p.Traits.Has(Forwards)
		case open && (p.isOption(word) || i == 0 && r.Traits.Has(Bundled) && word != "" && isLetter(word[0])):
			i = p.option(args, i)
			last := p.Options[len(p.Options)-1]
			open = !last.Role.Has(Command | Line)
			// Some systems' programs take a late --help for a file, and act on the operands before it.
			p.Help = p.Help || len(p.Operands) == 0 && (last.Name == "--help" || last.Name == "/?" || last.Name == "--version" && len(args) == 1)
		case len(p.Operands) == 0 && p.Row.Commands[word] != nil:
			p.Row = p.Row.Commands[word]
			p.Subcommands, p.rows = append(p.Subcommands, p.Row.Name), append(p.rows, p.Row)
			p.Traits = p.Traits&inherited | p.Row.Traits
		default:
			if n := len(p.Operands); open && n <= len(p.Row.First)+1 {
				rule := p.rule()
				open = !p.Traits.Has(Ordered) && !rule.at(n).Has(Runs)
			}
			p.Operands = append(p.Operands, Operand{Text: word, Index: i})
		}
	}
	if p.Traits.Has(Negates) {
		p.dropNegated()
	}
	p.assignRoles()
	return p
}

func (p *Parsed) rule() Rule {
	rule := p.Row.Rule
	for i := range p.Row.When {
		if c := &p.Row.When[i]; (c.Any == nil || p.Has(c.Any...)) && !p.Has(c.Unless...) {
			rule = rule.with(&c.Rule)
		}
	}
	return rule
}

func (r *Rule) at(position int) Role {
	if position < len(r.First) {
		return r.First[position]
	}
	return r.Each
}

func (p *Parsed) assignRoles() {
	p.Rule = p.rule()
	for i := range p.Operands {
		role := p.at(i)
		switch {
		case p.AfterDashes != 0 && p.Dashes >= 0 && i >= p.Dashes:
			role = p.AfterDashes
		case p.AfterDashes != 0 && p.Dashes >= 0 && role.Has(Exists):
			role = Text // "--" has settled which words are paths
		case p.Last != 0 && i == len(p.Operands)-1 && i > 0 && i >= len(p.First):
			role = p.Last
		}
		p.Operands[i].Role = p.Added(role)
	}
	for i := range p.Options {
		given := &p.Options[i]
		given.Role = cmp.Or(p.Recast[given.Name], given.Role)
		if p.Traits.Has(Cmdlet) { // there, an option only names what could have been an operand
			given.Role = p.Added(given.Role)
		}
	}
}

// Added returns the role of an operand with what the rule adds to paths.
func (r *Rule) Added(role Role) Role {
	if role.Has(Access) {
		return role | r.Add
	}
	return role
}

func (p *Parsed) isOption(word string) bool {
	if len(word) < 2 {
		return false
	}
	if p.Traits.Has(Slash) {
		return word[0] == '/'
	}
	return word[0] == '-' || word[0] == '+' && p.Traits.Has(Plus)
}

// scopes returns the rows whose options count at this point, innermost last.
func (p *Parsed) scopes() []*Row {
	for i := len(p.rows) - 2; i >= 0; i-- {
		if p.rows[i].Traits.Has(Local) {
			return p.rows[i+1:]
		}
	}
	return p.rows
}

func (p *Parsed) find(spelling string) *Option {
	for _, row := range slices.Backward(p.scopes()) {
		if option := row.Options[spelling]; option != nil {
			return option
		}
	}
	return nil
}

// complete finds the only option that a spelling is short for.
func (p *Parsed) complete(prefix string) (found *Option) {
	for _, row := range p.scopes() {
		for spelling, option := range row.Options {
			if strings.HasPrefix(spelling, prefix) {
				if found != nil && found != option {
					return nil
				}
				found = option
			}
		}
	}
	return found
}

// option reads the option word at i, and returns the index of the last word that it used.
func (p *Parsed) option(args []string, i int) int {
	word, separator := args[i], "="
	if p.Traits.Has(Cmdlet | Slash) {
		separator = ":"
	}
	name, value, attached := strings.Cut(word, separator)
	key, long := name, strings.HasPrefix(name, "--")
	if p.Traits.Has(Cmdlet | Slash) {
		key = strings.ToLower(name)
	}
	option := p.find(key)
	if option == nil && long && p.Traits.Has(SingleDash) {
		option = p.find(key[1:])
	}
	if option == nil && (long && len(key) > 2 && p.Traits.Has(Abbreviates) || p.Traits.Has(Cmdlet)) && key != "--help" && key != "--version" {
		option = p.complete(key)
	}
	switch {
	case p.Traits.Has(Slash) && option == nil && strings.Count(word, "/") > 1:
		for part := range strings.SplitSeq(word[1:], "/") { // as in rd /s/q
			p.take(p.find("/"+strings.ToLower(part)), "/"+part, "", false, nil, i)
		}
		return i
	case option != nil && (long || len(name) > 2 || !attached), long, p.Traits.Has(SingleDash | Cmdlet | Slash):
		return p.take(option, name, value, attached, args, i)
	case word[0] == '-' && isDigit(word[1]) && p.find(word[:2]) == nil:
		return p.take(nil, word, "", false, args, i)
	}
	return p.cluster(args, i)
}

// cluster reads short options that share a word.
func (p *Parsed) cluster(args []string, i int) int {
	word, sign, bundled := args[i], "-", false
	if word[0] == '-' || word[0] == '+' {
		sign, word = word[:1], word[1:]
	} else {
		bundled = true // as in "tar cfz out.tgz", where values follow in the order of their letters
	}
	var seen [256]bool
	for j := range len(word) {
		if seen[word[j]] { // this keeps one word from making any number of options
			continue
		}
		seen[word[j]] = true
		name, rest := sign+word[j:j+1], word[j+1:]
		option := p.find(name)
		takes := option != nil && (option.Takes > 0 || option.Optional)
		if option == nil && rest != "" && !isLetter(rest[0]) && p.find(sign+rest[:1]) == nil {
			takes = true // as in -j4
		}
		if takes && rest != "" && !bundled {
			return p.take(option, name, strings.TrimPrefix(rest, "="), true, args, i)
		}
		i = p.take(option, name, "", false, args, i)
	}
	return i
}

func (p *Parsed) take(option *Option, typed, value string, attached bool, args []string, i int) int {
	given := Given{Name: typed}
	if attached {
		given.Values = []string{value}
	}
	if option != nil {
		given.Name, given.Spellings, given.Role = option.Name, option.Spellings, option.Role
		for len(given.Values) < option.Takes && i+1 < len(args) {
			i++
			given.Values = append(given.Values, args[i])
		}
	}
	given.Index = i
	p.Options = append(p.Options, given)
	return i
}

// dropNegated drops each option that a later --no-NAME turns off, as in "git clean -n --no-dry-run".
func (p *Parsed) dropNegated() {
	negatedAt := map[string]int{}
	for _, given := range p.Options {
		if name, ok := strings.CutPrefix(given.Name, "--no-"); ok {
			negatedAt["--"+name] = given.Index
		}
	}
	p.Options = slices.DeleteFunc(p.Options, func(given Given) bool { return given.Index < negatedAt[given.Name] })
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
