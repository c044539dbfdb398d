package actions

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"unicode/utf16"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// decodeCommand reads the value of -EncodedCommand, which is UTF-16 in base64.
func (a *analysis) decodeCommand(encoded string) string {
	raw, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return a.newHole(hole{source: encoded})
	}
	units := make([]uint16, len(raw)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(raw[2*i:])
	}
	return string(utf16.Decode(units))
}

// startProcess follows Start-Process and cmd's start, which take a program and a string of its arguments.
func (c *command) startProcess() {
	var program, args []string
	for _, u := range c.uses() {
		switch {
		case u.role.Has(table.Source) && u.text != "":
			program = []string{u.text}
		case u.role.Has(table.Source | table.Contents):
			args = append(args, u.text)
		default:
			c.touch(u)
		}
	}
	words := cmdWords(strings.Join(args, " "))
	c.start(wordsOf(append(program, words...)...))
}

// expandWildcards expands a path as cmdlets and cmd's builtins do themselves.
func (c *command) expandWildcards(u use) []use {
	if c.sc.dialect == "" || !u.role.Has(table.Access) {
		return []use{u}
	}
	if drive, _, ok := strings.Cut(u.text, ":"); ok && len(drive) > 1 && !strings.ContainsAny(drive, `/\.`) && c.Traits.Has(table.Cmdlet) {
		if _, name, ok := strings.Cut(u.text, "::"); ok && strings.EqualFold(drive, "FileSystem") {
			u.text = name
		} else {
			c.named++
			return nil // Env:, HKLM: and the like hold no files
		}
	}
	matches, wide := c.glob(c.joined(u.text, c.at))
	if u.wide = wide; len(matches) == 0 {
		return []use{u}
	}
	uses := make([]use, len(matches))
	for i, match := range matches {
		uses[i] = u
		uses[i].text, uses[i].glob = match, u.text
	}
	return uses
}
