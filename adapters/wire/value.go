package wire

import (
	"fmt"
	"strings"
)

// A document is a body and the index that the scanner made of it.
type document struct {
	body  []byte
	nodes []node // in order of appearance, so children follow their parent
}

// A node locates one JSON value in the body.
type node struct {
	lead       int32 // offset of the value's key, or start if it has none
	start, end int32 // offsets of the value
	parent     int32 // index of the enclosing node
	next       int32 // index of the first node after this one's descendants
	key        key
	kind       kind
}

// A value is a handle on a node. The zero value is absent: it has no fields, no
// children and no text, so lookups can be chained without checks.
type value struct {
	doc   *document
	index int32
}

func (v value) exists() bool { return v.doc != nil }

func (v value) node() *node { return &v.doc.nodes[v.index] }

func (v value) is(k kind) bool { return v.exists() && v.node().kind&k != 0 }

func (v value) parent() value {
	if v.index == 0 {
		return value{}
	}
	return value{v.doc, v.node().parent}
}

// children ranges over the members of an object or the elements of a list.
func (v value) children(yield func(value) bool) {
	if !v.exists() {
		return
	}
	nodes := v.doc.nodes
	for i, end := v.index+1, nodes[v.index].next; i < end && yield(value{v.doc, i}); {
		i = nodes[i].next
	}
}

func (v value) count() (n int) {
	for range v.children {
		n++
	}
	return n
}

// member returns a field, even one that is null.
func (v value) member(k key) value {
	for child := range v.children {
		if child.node().key == k {
			return child
		}
	}
	return value{}
}

// get returns a field, unless it is null.
func (v value) get(k key) value {
	if child := v.member(k); !child.is(kindNull) {
		return child
	}
	return value{}
}

func (v value) has(k key) bool { return v.get(k).exists() }

// raw returns the value as it is written in the body.
func (v value) raw() []byte {
	if !v.exists() {
		return nil
	}
	n := v.node()
	return v.doc.body[n.start:n.end]
}

// hasText reports whether the value is a string other than the empty one.
func (v value) hasText() bool { return v.is(kindString) && len(v.raw()) > len(`""`) }

// text returns a string's content, which may alias the body, or else nil.
func (v value) text() []byte {
	if !v.is(kindString) {
		return nil
	}
	return unquote(v.raw())
}

func (v value) equals(s string) bool { return string(v.text()) == s }

func (v value) hasType(name string) bool { return v.get(keyType).equals(name) }

// refuse returns an error that names the value by its path and offset. Paths
// are made of known keys and positions, so nothing of the body is quoted.
func (v value) refuse(problem string) error {
	name := strings.TrimPrefix(v.path(), ".")
	if name == "" {
		name = "body"
	}
	return fmt.Errorf("%s %s at offset %d", name, problem, v.node().lead)
}

func (v value) path() string {
	parent := v.parent()
	if !parent.exists() {
		return ""
	}
	if k := v.node().key; k != noKey {
		return parent.path() + "." + k.String()
	}
	// The parent may be half scanned, so count without its end.
	position := 0
	for i := parent.index + 1; i < v.index; i = v.doc.nodes[i].next {
		position++
	}
	return fmt.Sprintf("%s[%d]", parent.path(), position)
}
