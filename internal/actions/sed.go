package actions

import (
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// sedUses allows for BSD's sed, where the ending that -i gives a backup is a word of its own, and often empty.
func (c *command) sedUses(uses []use) []use {
	first := slices.IndexFunc(uses, func(u use) bool { return u.operand })
	if first < 0 || first+1 == len(uses) || !c.Has("--in-place") || !uses[first].role.Has(table.Code) {
		return uses
	}
	if ending := uses[first].text; ending == "" || ending[0] == '.' {
		c.Suffix, uses[first+1].role = ending, table.Code
		return slices.Delete(uses, first, first+1)
	}
	return uses
}

// sed reports the files that a script reads and writes by its own commands. Only the command "e" makes it unknown code.
func (c *command) sed(script string) {
	rest := script
	// until consumes text up to a delimiter that has no backslash before it.
	until := func(delimiter byte, pattern bool) (text string) {
		i := 0
		for ; i < len(rest) && rest[i] != delimiter; i++ {
			if rest[i] == '\\' {
				i++
			} else if pattern && rest[i] == '[' && i+2 < len(rest) { // in [/], the delimiter is just a character
				i += 2 + len(upTo(rest[i+2:], "]\n"))
			}
		}
		text, rest = rest[:min(i, len(rest))], rest[min(i+1, len(rest)):]
		return text
	}
	runs := false
	for rest != "" {
		letter := rest[0]
		rest = rest[1:]
		switch letter {
		case '/':
			until('/', true)
		case '\\', 's', 'y':
			if rest == "" {
				break
			}
			delimiter := rest[0]
			rest = rest[1:]
			if until(delimiter, letter != 'y'); letter != '\\' {
				until(delimiter, false)
				rest = strings.TrimLeft(rest, "gpiImM0123456789") // the flags "w" and "e" act as those commands do
			}
		case 'a', 'i', 'c', '#':
			until('\n', false)
		case ':', 'b', 't', 'T':
			rest = rest[len(upTo(rest, ";\n")):]
		case 'r', 'R', 'w', 'W':
			role := table.Write
			if letter|0x20 == 'r' {
				role = table.Read
			}
			if name := strings.TrimSpace(until('\n', false)); !c.sc.remote {
				c.file(word{text: name}, role, c.at)
			}
		case 'e':
			runs = true
			c.line(until('\n', false), state{cwd: c.at.cwd}, c.inner())
		}
	}
	if runs {
		c.unknown(Action{Why: WhyCode, By: c.at.by, Remote: c.sc.remote})
	}
}
