// Package textfile reads text as editors save it.
package textfile

import (
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a byte order mark, and decodes UTF-16 when the mark says so.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode does the same for text in memory. Text without a mark is not copied.
func Decode(text []byte) []byte {
	if len(text) == 0 || text[0] < utf8.RuneSelf {
		return text
	}
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // it replaces what it cannot decode
	return decoded
}
