package wire

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// byteAt returns zero past the end, which no JSON token accepts.
func byteAt(b []byte, i int) byte {
	if i < len(b) {
		return b[i]
	}
	return 0
}

// kindAt tells a value's type by its first byte.
func kindAt(first byte) kind {
	switch first {
	case '"':
		return kindString
	case '{':
		return kindObject
	case '[':
		return kindList
	case 't', 'f':
		return kindBool
	case 'n':
		return kindNull
	}
	return kindNumber
}

// endOfString returns the offset after the string that opens at i, or that of
// the first byte that is wrong.
func endOfString(b []byte, i int) (end int, ok bool) {
	for i++; ; {
		i = skipPlainText(b, i)
		switch c := byteAt(b, i); {
		case c == '"':
			return i + 1, true
		case c == '\\':
			width := escapeWidth(b[i:])
			if width == 0 {
				return i, false
			}
			i += width
		case c < ' ':
			return i, false
		default:
			i++
		}
	}
}

// skipPlainText advances, eight bytes at a time, to the next quote, control
// character or escape, or to the last few bytes of b. It passes over \n and \t,
// since source code has so many that stopping for each is the larger cost.
func skipPlainText(b []byte, i int) int {
	const (
		each = 0x0101010101010101
		low  = each * 0x7f
	)
	// Adding low to a 7-bit byte sets its high bit unless the byte is zero, so
	// each mask below holds its answer in the high bit of each byte.
	for ; i < len(b)-8; i += 8 {
		window := b[i : i+9 : i+9]
		this, next := binary.LittleEndian.Uint64(window), binary.LittleEndian.Uint64(window[1:])
		this7, next7 := this&low, next&low

		// Flipping one bit swaps the quote with the space, next to the controls.
		notQuoteOrControl := (this7 ^ each*('"'^' ')) + each*(0x7f-' ')
		notBackslash := (this7 ^ each*'\\') + low
		nextIsOther := ((next7^each*'n')+low)&((next7^each*'t')+low) | next

		plain := this | notQuoteOrControl&(notBackslash|^nextIsOther) | low
		if plain != math.MaxUint64 {
			return i + bits.TrailingZeros64(^plain)/8
		}
	}
	return i
}

// escapeWidth returns the length of the escape that b starts with, or zero if
// it is not valid.
func escapeWidth(b []byte) int {
	switch byteAt(b, 1) {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	case 'u':
		for i := 2; i < 6; i++ {
			if c := byteAt(b, i); !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'f') {
				return 0
			}
		}
		return 6
	}
	return 0
}

// endOfScalar is endOfString for numbers, true, false and null.
func endOfScalar(b []byte, i int) (end int, ok bool) {
	for _, word := range [...]string{"true", "false", "null"} {
		if bytes.HasPrefix(b[i:], []byte(word)) {
			return i + len(word), true
		}
	}
	if i = skipOneOf(b, i, "-"); byteAt(b, i) == '0' {
		i, ok = i+1, true
	} else {
		i, ok = endOfDigits(b, i)
	}
	if ok && byteAt(b, i) == '.' {
		i, ok = endOfDigits(b, i+1)
	}
	if exponent := skipOneOf(b, i, "eE"); ok && exponent > i {
		i, ok = endOfDigits(b, skipOneOf(b, exponent, "+-"))
	}
	return i, ok
}

func endOfDigits(b []byte, i int) (end int, ok bool) {
	for end = i; isDigit(byteAt(b, end)); {
		end++
	}
	return end, end > i
}

func skipOneOf(b []byte, i int, set string) int {
	if strings.IndexByte(set, byteAt(b, i)) >= 0 {
		return i + 1
	}
	return i
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// quote encodes text as a JSON string.
func quote(text string) string {
	// The only error is invalid UTF-8, which has been replaced by then.
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

// unquote decodes a JSON string that has been scanned. The result may alias it.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	// As in quote. Half a surrogate pair is replaced too.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return text
}

// unquoteStart decodes just enough of a JSON string to give its first n bytes.
func unquoteStart(quoted []byte, n int) []byte {
	// Every byte or escape decodes to at least one byte. The spare ones keep a
	// character that is cut in two beyond the first n.
	end, last := 1, len(quoted)-1
	for decoded := -utf8.UTFMax; decoded < n && end < last; decoded++ {
		if quoted[end] == '\\' {
			end += escapeWidth(quoted[end:])
		} else {
			end++
		}
	}
	return unquote(append(quoted[:end:end], '"'))
}
