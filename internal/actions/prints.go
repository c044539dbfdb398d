package actions

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// print gives the command's output to whatever reads it.
func (c *command) print() {
	if c.sc.out == nil || c.Prints == "" && c.Traits.Has(table.Builtin) {
		return
	}
	c.emit(c.output())
}

// emit adds text to the command's output. No text means that the words do not show it.
func (c *command) emit(text string) {
	out := c.sc.out
	if out == nil {
		return
	}
	from := c.union(c.fedBy, c.at.by)
	if text == "" {
		text = c.newHole(hole{source: "*", fedBy: from, plain: c.Prints == "name" || c.Prints == "inside" && c.staysInside()}) + "\n"
	}
	if c.spend(len(text)) {
		out.pieces, out.from = append(out.pieces, text), c.union(out.from, from...)
		out.sifted = out.sifted || c.Prints == "lines" || c.Prints == "input" && c.sc.in != nil && c.sc.in.sifted
	}
}

// staysInside reports whether the command works in the shell's folder, and names nothing outside it.
func (c *command) staysInside() bool {
	return c.at.cwd == c.st.cwd && c.top == "" && !slices.ContainsFunc(c.Operands, func(o table.Operand) bool {
		_, isInside := c.disk.Within(c.at.cwd, c.locate(o.Text, c.at))
		return o.Role != table.Text && (!isInside || hasHole(o.Text))
	})
}

// output returns what the command prints, or "" when its words do not show that.
func (c *command) output() string {
	operands := c.operandTexts()
	first := append(operands, "")[0]
	switch {
	case c.Help:
		return ""
	case c.Prints == "words":
		return c.echoed()
	case c.Prints == "format":
		return c.formatted()
	case c.Prints == "input" || c.Prints == "lines":
		return c.passedOn()
	case c.Prints == "decoded" && c.sc.in != nil && len(operands) == 0:
		plain, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(c.input(c.sc))) // what is not base64 is unknown
		return strings.ToValidUTF8(string(plain), "?")
	case c.sc.remote:
		return ""
	}
	switch c.Prints {
	case "cwd":
		return c.at.cwd + "\n"
	case "top":
		return c.workingTree() + "\n"
	case "temp":
		name := c.tempName(first)
		if joined := c.joined(name, c.at); !hasHole(joined) && c.Has("--directory") {
			c.disk.AssumeFolder(joined)
		} else if !hasHole(joined) && !c.Has("--dry-run") {
			c.disk.AssumeFile(joined)
		}
		return name + "\n"
	case "listing":
		return c.listing()
	case "join":
		for _, given := range c.Options {
			operands = append(operands, given.Values...)
		}
		return strings.Join(operands, "/") + "\n"
	}
	if first == "" || len(operands) > 2 || hasHole(first) && c.Prints != "path" {
		return ""
	}
	switch c.Prints {
	case "program":
		return first + "\n"
	case "path":
		return c.locate(first, c.at) + "\n"
	case "dirname":
		return path.Dir(strings.TrimSuffix(first, "/")) + "\n"
	case "basename":
		return strings.TrimSuffix(path.Base(first), append(operands, "")[1]) + "\n"
	}
	return ""
}

func (c *command) echoed() string {
	words, escapes, end := c.operandTexts(), false, "\n"
	if c.sc.dialect == powerShell {
		return strings.ReplaceAll(strings.Join(words, "\n"), listSeparator, "\n") + "\n"
	}
	for len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-' && strings.Trim(words[0][1:], "neE") == "" {
		if strings.Contains(words[0], "n") {
			end = ""
		}
		escapes, words = escapes || strings.Contains(words[0], "e"), words[1:]
	}
	text := strings.Join(words, " ")
	if escapes {
		text, _, _ = expand.Format(nil, text, nil) // with no arguments it cannot fail
	}
	return text + end
}

func (c *command) formatted() string {
	operands := c.operandTexts()
	if len(operands) == 0 {
		return ""
	}
	var out strings.Builder
	for args := operands[1:]; ; {
		text, used, err := expand.Format(nil, operands[0], args)
		if err != nil || !c.spend(wordCost+len(text)+len(operands[0])) {
			return ""
		}
		out.WriteString(text)
		if args = args[used:]; used == 0 || len(args) == 0 {
			return out.String()
		}
	}
}

// passedOn returns the output of a program that prints its input, or some lines of it.
func (c *command) passedOn() string {
	if c.sc.in == nil || slices.ContainsFunc(c.Operands, func(o table.Operand) bool { return o.Role.Has(table.Read) && o.Text != "-" }) {
		return ""
	}
	text := c.input(c.sc)
	if c.Prints == "input" {
		return text
	}
	return c.changeHoles(text, func(h *hole) {
		if h.found != nil {
			h.found = new(*h.found)
			h.found.partial = true
		}
	})
}

// tempName returns a name such as mktemp would make.
func (c *command) tempName(template string) string {
	folder := c.disk.Temp
	if value, _ := c.variable(c.st, "TMPDIR"); value.Str != "" {
		folder = value.Str
	}
	given, inFolder := c.Value("--tmpdir")
	if template != "" && !inFolder && !c.Has("-t", "-p") {
		return template
	}
	if short, ok := c.Value("-p"); ok {
		given = short
	}
	name := "tmp.XXXXXXXXXX"
	if !c.Has("--directory") { // so that one line can make both a file and a folder
		name += ".tmp"
	}
	return disk.Child(cmp.Or(given, folder), cmp.Or(template, name))
}
