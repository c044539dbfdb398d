package actions

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// inputItems returns the items of the command's standard input. With no separator, they are words.
func (c *command) inputItems(separator string) []string {
	text := c.changeHoles(c.input(c.sc), func(h *hole) { h.source, h.fromInput = "{}", true })
	if separator == "" {
		return strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(text))
	}
	if onlyHoles(text) { // each is on a line of its own, whatever the program puts between them
		return strings.Fields(text)
	}
	items := strings.Split(text, separator)
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// fileItem reports a file that holds a command's items, and returns a hole for them.
func (c *command) fileItem(name string) []string {
	if !c.sc.remote {
		c.file(word{text: name}, table.Read, c.at)
	}
	return []string{c.newHole(hole{source: "{}", fromInput: true})}
}

// bounded returns items with one hole in place of those past the limit of a loop.
func (c *command) bounded(items []string) []string {
	if len(items) > maxTurns {
		return append(items[:maxTurns:maxTurns], c.newHole(hole{source: "{}", fromInput: true}))
	}
	return items
}

func (c *command) xargs() {
	if len(c.Operands) == 0 {
		return
	}
	template := c.args[c.Operands[0].Index:]
	marker, replaces := c.Value("-I")
	if optional, ok := c.Value("--replace"); ok {
		marker, replaces = cmp.Or(optional, "{}"), true
	}
	separator, _ := c.Value("--delimiter")
	separator = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\0`, "\x00").Replace(separator)
	row := c.lookup(path.Base(template[0].text))
	// What is handed to "bash -c" is meant as a command, so it is kept whole.
	takesCode := row != nil && row.Input.Has(table.Shell|table.Code) && strings.HasPrefix(template[len(template)-1].text, "-")
	if c.Has("--null") {
		separator = "\x00"
	} else if replaces || takesCode {
		separator = cmp.Or(separator, "\n")
	}
	var items []string
	if name, ok := c.Value("--arg-file"); ok {
		items = c.fileItem(name)
	} else {
		items = c.inputItems(separator)
	}
	c.sc.in, c.sc.repeated = &stream{}, true
	if len(items) == 0 || !replaces && !takesCode && !c.Has("--max-args=1", "--max-lines=1") {
		words := slices.Clone(template)
		for _, item := range items {
			words = append(words, word{text: item})
		}
		c.start(words)
		return
	}
	for _, item := range c.bounded(items) {
		if replaces && marker != "" {
			c.start(c.fill(template, strings.NewReplacer(marker, item), len(item)))
		} else {
			c.start(append(slices.Clip(template), word{text: item}))
		}
	}
}

// fill returns a template's words with an item in place of each marker.
func (c *command) fill(template []word, item *strings.Replacer, size int) []word {
	words := slices.Clone(template)
	for i := range words {
		if c.spend(len(words[i].text) * (1 + size/8)) {
			words[i].text = item.Replace(words[i].text)
		}
	}
	return words
}

// parallel follows GNU parallel, whose items come after ":::", from files after "::::", or from standard input.
func (c *command) parallel() {
	var template []word
	var items []string
	source := ""
	for _, operand := range c.Operands {
		switch text := operand.Text; {
		case strings.HasPrefix(text, ":::"):
			source = strings.TrimSuffix(text, "+")
		case source == ":::":
			items = append(items, text)
		case source == "::::":
			items = append(items, c.fileItem(text)...)
		default:
			template = append(template, c.args[operand.Index])
		}
	}
	if name, ok := c.Value("--arg-file"); ok {
		items = append(items, c.fileItem(name)...)
	} else if source == "" {
		items = c.inputItems("\n")
	}
	marker, _ := c.Value("-I")
	marker = cmp.Or(marker, "{}")
	joined := strings.Join(texts(template), " ")
	c.sc.in, c.sc.repeated = &stream{}, true
	for _, item := range c.bounded(items) {
		if c.Dry || !c.spend(len(joined)) {
			return
		}
		part := c.newHole(hole{source: "{}", fromInput: true})
		fill := func(item string) *strings.Replacer {
			return strings.NewReplacer(marker, item, "{1}", item, "{2}", item, "{.}", part, "{/}", part, "{//}", part, "{/.}", part)
		}
		marked := fill("").Replace(joined) != joined
		switch {
		case len(template) == 0:
			c.shellCode(item, nil)
		case len(template) > 1 && !slices.ContainsFunc(template, func(w word) bool { return w.text != "" && strings.Trim(w.text, ";|&<>") == "" }):
			words := c.fill(template, fill(item), len(item))
			if !marked {
				words = append(words, word{text: item})
			}
			c.start(words)
		case marked:
			c.shellCode(c.fill(wordsOf(joined), fill(quoteAll([]string{item})), len(item))[0].text, nil)
		default:
			c.shellCode(joined+" "+quoteAll([]string{item}), nil)
		}
	}
}
