package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
)

// Limits on a body. Real requests stay far below both.
const (
	// MaxDepth is how deeply objects and lists may nest.
	MaxDepth = 256
	// MaxValues is how many messages, blocks, tools and fields of theirs a body
	// may hold. It bounds the index, which takes 24 bytes for each.
	MaxValues = 1 << 20
)

// unindexed stands for the node of a value that has none.
const unindexed = -1

// A scanner checks a body's syntax and indexes it in the same pass. It is not
// built on a JSON library because validating with one, before anything is read,
// takes longer than a whole request may. FuzzScan holds it to jsontext's verdict.
type scanner struct {
	document
	pos   int
	depth int
}

// scan indexes the parts of the body that the shape reads.
func scan(body []byte, root *shape) (value, error) {
	if len(body) > math.MaxInt32 {
		return value{}, errors.New("body is too large")
	}
	const typicalBytesPerNode = 160
	s := &scanner{document: document{body: body, nodes: make([]node, 0, 128+len(body)/typicalBytesPerNode)}}
	s.skipSpace()
	if err := s.indexed(root, unindexed, noKey, s.pos); err != nil {
		return value{}, err
	}
	if s.skipSpace(); s.pos < len(body) {
		return value{}, s.syntaxError()
	}
	return value{&s.document, 0}, nil
}

// indexed scans one value and gives it a node. Its key, if any, is at lead.
func (s *scanner) indexed(sh *shape, parent int32, k key, lead int) error {
	if len(s.nodes) == MaxValues {
		return fmt.Errorf("more than %d values at offset %d", MaxValues, s.pos)
	}
	self, found := int32(len(s.nodes)), kindAt(s.peek())
	s.nodes = append(s.nodes, node{lead: int32(lead), start: int32(s.pos), parent: parent, key: k, kind: found})
	if err := s.value(sh, self); err != nil {
		return err
	}
	n := &s.nodes[self]
	n.end, n.next = int32(s.pos), int32(len(s.nodes))
	if sh.kinds&found == 0 && (found != kindNull || k == noKey) {
		return value{&s.document, self}.refuse("has the wrong type")
	}
	return nil
}

func (s *scanner) value(sh *shape, self int32) error {
	var ok bool
	switch s.peek() {
	case '{':
		return s.object(sh.fields, self)
	case '[':
		return s.list(sh.elements, self)
	case '"':
		s.pos, ok = endOfString(s.body, s.pos)
	default:
		s.pos, ok = endOfScalar(s.body, s.pos)
	}
	if !ok {
		return s.syntaxError()
	}
	return nil
}

func (s *scanner) list(elements *shape, self int32) error {
	more, err := s.enter(']')
	for more {
		if elements == nil {
			err = s.value(anything, unindexed)
		} else {
			err = s.indexed(elements, self, noKey, s.pos)
		}
		if err != nil {
			return err
		}
		more, err = s.advance(']')
	}
	return err
}

func (s *scanner) object(fields []field, self int32) error {
	var seen uint64
	more, err := s.enter('}')
	for more {
		if err := s.member(fields, self, &seen); err != nil {
			return err
		}
		more, err = s.advance('}')
	}
	return err
}

// member scans one key and its value. In an object that is read, unknown
// members get a node too, so that the editor can tell where the commas are.
func (s *scanner) member(fields []field, parent int32, seen *uint64) error {
	lead, ok := s.pos, s.peek() == '"'
	if ok {
		s.pos, ok = endOfString(s.body, lead)
	}
	name := s.body[lead:s.pos]
	if !ok || !s.accept(':') {
		return s.syntaxError()
	}
	if fields == nil {
		return s.value(anything, unindexed)
	}

	f, exact := findField(fields, name)
	self := value{&s.document, int32(len(s.nodes))}
	if err := s.indexed(f.shape, parent, f.key, lead); err != nil || f.key == noKey {
		return err
	}
	// Servers differ on which of two keys wins, and some ignore case. Either
	// would let one read a field that policy never saw.
	if *seen&(1<<f.key) != 0 {
		return self.refuse("appears twice")
	}
	if !exact {
		return self.refuse("is spelled in another case")
	}
	*seen |= 1 << f.key
	return nil
}

// findField looks a quoted name up, and reports whether its case matched too.
func findField(fields []field, quoted []byte) (f field, exact bool) {
	for _, f := range fields {
		if string(quoted[1:len(quoted)-1]) == f.key.String() {
			return f, true
		}
	}
	name := unquote(quoted)
	for _, f := range fields {
		// Folding can only shorten a name: "ſ" matches "s".
		if known := f.key.String(); len(name) >= len(known) && bytes.EqualFold(name, []byte(known)) {
			return f, string(name) == known
		}
	}
	return field{noKey, anything}, false
}

// enter steps into an object or list, and reports whether it has any content.
func (s *scanner) enter(closer byte) (more bool, err error) {
	if s.depth == MaxDepth {
		return false, fmt.Errorf("nested deeper than %d at offset %d", MaxDepth, s.pos)
	}
	s.depth++
	s.pos++
	s.skipSpace()
	return !s.leave(closer), nil
}

// advance steps to the next member or element, and reports whether there is one.
func (s *scanner) advance(closer byte) (more bool, err error) {
	if s.accept(',') {
		return true, nil
	}
	if s.leave(closer) {
		return false, nil
	}
	return false, s.syntaxError()
}

func (s *scanner) leave(closer byte) bool {
	if s.peek() != closer {
		return false
	}
	s.depth--
	s.pos++
	return true
}

// accept skips a separator and the space around it.
func (s *scanner) accept(separator byte) bool {
	if s.skipSpace(); s.peek() != separator {
		return false
	}
	s.pos++
	s.skipSpace()
	return true
}

func (s *scanner) skipSpace() {
	for c := s.peek(); c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r'); c = s.peek() {
		s.pos++
	}
}

func (s *scanner) peek() byte { return byteAt(s.body, s.pos) }

func (s *scanner) syntaxError() error { return fmt.Errorf("invalid JSON at offset %d", s.pos) }
