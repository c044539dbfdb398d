// Package terminal writes other people's text to a terminal safely, in colour where that is wanted.
package terminal

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// Safe spells out the characters that could move the cursor, recolour or reorder text.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Is reports whether output goes to a terminal.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Color is an SGR parameter.
type Color string

// The colours in use.
const (
	Bold   Color = "1"
	Dim    Color = "2"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
	Cyan   Color = "36"
)

// Palette says whether to use colour.
type Palette bool

// PaletteFor uses colour on a terminal, unless NO_COLOR is set.
func PaletteFor(w io.Writer) Palette {
	return Palette(Is(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// Paint returns text made safe, and in a colour.
func (p Palette) Paint(color Color, text string) string {
	if !p {
		return Safe(text)
	}
	return "\x1b[" + string(color) + "m" + Safe(text) + "\x1b[0m"
}
