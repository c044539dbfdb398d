package wire

import (
	"net"
	"strings"
)

// render returns the edited body as slices of the original, with new text
// between them.
func (ed editor) render(root value) net.Buffers {
	r := renderer{changes: ed, body: root.doc.body}
	r.keep(0, root.node().start)
	r.value(root)
	r.keep(root.node().end, int32(len(r.body)))
	r.flush()
	return r.pieces
}

type renderer struct {
	changes  editor
	body     []byte
	pieces   net.Buffers
	from, to int32 // a run of the body that is yet to join pieces
}

// keep copies a span of the body. Spans that touch become one piece.
func (r *renderer) keep(from, to int32) {
	if from != r.to {
		r.flush()
		r.from = from
	}
	r.to = to
}

func (r *renderer) write(json string) {
	r.flush()
	r.pieces = append(r.pieces, []byte(json))
}

func (r *renderer) flush() {
	if r.from < r.to {
		r.pieces = append(r.pieces, r.body[r.from:r.to:r.to])
		r.from = r.to
	}
}

func (r *renderer) value(v value) {
	switch n, c := v.node(), r.changes[v]; {
	case c == nil:
		r.keep(n.start, n.end)
	case c.replacement != "":
		r.write(c.replacement)
	case c.suffix != "":
		r.string(n, c, 1)
		r.write(c.suffix + `"`)
	case v.is(kindList | kindObject):
		r.container(v, c)
	case c.text != nil && c.last == nil:
		r.string(n, c, 0)
	case v.hasText():
		r.write("[" + c.wrapper.head)
		r.string(n, c, 0)
		r.write(c.wrapper.tail + "," + strings.Join(c.last, ",") + "]")
	default: // null or "", which servers reject as a block
		r.write("[" + strings.Join(c.last, ",") + "]")
	}
}

// string writes a string as it came or as it was redacted, less some bytes at its end.
func (r *renderer) string(n *node, c *change, less int32) {
	if c.text == nil {
		r.keep(n.start, n.end-less)
		return
	}
	r.flush()
	r.pieces = append(r.pieces, c.text[:len(c.text)-int(less)])
}

// container writes an object or list. A child that stays keeps the comma and
// space that came before it, unless it is now the first.
func (r *renderer) container(v value, c *change) {
	comma := ""
	insert := func(children []string) {
		if len(children) > 0 {
			r.write(comma + strings.Join(children, ","))
			comma = ","
		}
	}

	pos := v.node().start + 1
	if v.node().next > v.index+1 {
		pos = v.doc.nodes[v.index+1].lead
	}
	r.keep(v.node().start, pos)
	insert(c.first)
	for child := range v.children {
		n, own := child.node(), r.changes[child]
		if own == nil || !own.dropped {
			if comma == "" {
				pos = n.lead
			} else if pos == n.lead { // it was the first, so it has no comma
				r.write(comma)
			}
			r.keep(pos, n.start)
			r.value(child)
			comma = ","
		}
		if own != nil {
			insert(own.after)
		}
		pos = n.end
	}
	insert(c.last)
	r.keep(pos, v.node().end)
}
