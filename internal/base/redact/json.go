package redact

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Quoted takes a JSON string, and returns it without its secrets, or nil if it has none.
// It scans a text only the first time that it sees it.
func (r *Redactor) Quoted(quoted []byte) []byte {
	if r == nil {
		return nil
	}
	key := maphash.Bytes(r.seed, quoted)
	spans, isKnown := r.scanned.Get(key)
	if isKnown && spans == nil {
		return nil
	}
	text := unquote(quoted)
	if !isKnown {
		spans = r.scan(text)
		r.scanned.Add(key, spans)
	}
	if spans == nil {
		return nil
	}
	return quote(r.replace(text, spans))
}

// Result is Text for a tool's result. In a JSON object or list it redacts each string by itself, so the shape stays.
func (r *Redactor) Result(text string) (redacted string, found []int) {
	if r == nil || !isStructured(text) {
		return r.Text(text)
	}
	var out []byte
	copied := 0
	EachString(text, func(field, value string, start, end int) {
		if clean, patterns := r.valueOf(field, value); patterns != nil {
			out, copied, found = append(append(out, text[copied:start]...), quote(clean)...), end, append(found, patterns...)
		}
	})
	if found == nil {
		return text, nil
	}
	slices.Sort(found)
	return string(out) + text[copied:], slices.Compact(found)
}

// valueOf is Text for the value of a field, whose name may be what shows it to be a secret.
func (r *Redactor) valueOf(field, value string) (redacted string, found []int) {
	redacted, found = r.Text(value)
	if field == "" || found != nil || len(value) > longestNamedSecret {
		return redacted, found
	}
	name := `"` + field + `": "`
	whole, found := r.Text(name + value + `"`)
	if rest, isInValue := strings.CutPrefix(whole, name); isInValue && found != nil && strings.HasSuffix(rest, `"`) && rest != value+`"` {
		return rest[:len(rest)-1], found
	}
	return value, nil
}

const longestNamedSecret = 8 << 10

var lenient = []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}

func isStructured(text string) bool {
	return (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && jsontext.Value(text).IsValid(lenient...)
}

var plainName = regexp.MustCompile(`^[A-Za-z_]{1,32}$`)

// EachString visits each string in some JSON, with its field's name and the offsets of its quoted form. It passes over
// the names of fields and of types, since a host ignores a result of another shape, and sends the original.
func EachString(json string, visit func(field, value string, start, end int)) {
	previous := ""
	for decoder := jsontext.NewDecoder(strings.NewReader(json), lenient...); ; {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			return
		}
		value, end := unquote(quoted), int(decoder.InputOffset())
		kind, length := decoder.StackIndex(decoder.StackDepth())
		isName := kind == '{' && (length%2 == 1 || previous == "type" || previous == "status")
		field := ""
		if kind == '{' && length%2 == 0 {
			field = previous
		}
		if previous = value; !isName || !plainName.MatchString(value) {
			visit(field, value, end-len(quoted), end)
		}
	}
}

// Both only object to bad UTF-8, which they replace.
func quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

func unquote(quoted []byte) string {
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	return string(text)
}
