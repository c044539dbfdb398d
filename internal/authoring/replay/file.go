package replay

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/textfile"
)

// eventFile reads JSON Lines, and also what jq and the like make of them: indented objects, or an array.
type eventFile struct {
	lines *bufio.Reader
	read  int
}

// entry is the text of one event, and the line on which it starts.
type entry struct {
	line int
	text []byte
}

func newEventFile(input io.Reader) *eventFile {
	return &eventFile{lines: bufio.NewReaderSize(textfile.NewReader(input), 64<<10)}
}

// next returns the entries that start on the next line. The last come with io.EOF.
func (f *eventFile) next() ([]entry, error) {
	text, err := f.appendLine(nil)
	// Joining files leaves their marks in the middle.
	first := entry{f.read, bytes.TrimPrefix(text, []byte("\ufeff"))}
	switch opening := bytes.TrimSpace(first.text); {
	case len(text) > engine.MaxEventBytes:
		return []entry{{f.read, text}}, err
	case len(opening) == 0:
		return nil, err
	case err == nil && (string(opening) == "{" || string(opening) == "["):
		first.text, err = f.appendBlock(first.text, opening[0])
	}
	return first.elements(), err
}

// appendBlock reads up to a closing bracket in the first column. It stops short of
// a line that starts another event, so that a torn one costs only itself.
func (f *eventFile) appendBlock(text []byte, opening byte) (_ []byte, err error) {
	for closed := false; !closed && err == nil; {
		var ahead []byte
		if ahead, err = f.lines.Peek(1); err != nil || opening == '{' && ahead[0] == '{' {
			break
		}
		closed = opening == '{' && ahead[0] == '}' || opening == '[' && ahead[0] == ']'
		text, err = f.appendLine(text)
	}
	return text, err
}

// appendLine keeps only enough of an overlong text to show that it is.
func (f *eventFile) appendLine(text []byte) ([]byte, error) {
	for f.read++; ; {
		piece, err := f.lines.ReadSlice('\n')
		if len(text) <= engine.MaxEventBytes {
			text = append(text, piece...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return text, err
		}
	}
}

// elements splits an array of objects. Anything else is one entry, for the parser to judge.
func (e entry) elements() (elements []entry) {
	whole := []entry{e}
	if jsontext.Value(e.text).Kind() != '[' {
		return whole
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(e.text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	_, _ = decoder.ReadToken() // the bracket
	for line, counted := e.line, 0; decoder.PeekKind() == '{'; {
		value, err := decoder.ReadValue()
		if err != nil {
			return whole
		}
		end := int(decoder.InputOffset())
		start := end - len(value)
		line, counted = line+bytes.Count(e.text[counted:start], []byte("\n")), start
		elements = append(elements, entry{line, e.text[start:end]})
	}
	if elements == nil || string(bytes.TrimSpace(e.text[decoder.InputOffset():])) != "]" {
		return whole
	}
	return elements
}
