package install

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	space         = " \t\r\n"
)

// document is a JSON file that may have comments. Edits follow its layout, and pruning what
// was added gives back the same bytes.
type document struct {
	root hujson.Value
	text []byte
	// A document written on one line has no newline.
	mark, newline, indent string
}

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

func parse(text []byte) (*document, error) {
	doc := &document{newline: "\n", indent: "  "}
	if rest, marked := bytes.CutPrefix(text, []byte(byteOrderMark)); marked {
		doc.mark, text = byteOrderMark, rest
	}
	if doc.text = text; len(bytes.Trim(text, space)) == 0 {
		doc.text = []byte("{}\n")
	}
	var err error
	if doc.root, err = hujson.Parse(doc.text); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if doc.root.Value.Kind() != '{' {
		return nil, doc.problem(&doc.root, "the settings must be an object")
	}
	if match := firstIndent.FindSubmatch(text); match != nil {
		doc.indent = string(match[1])
	}
	if bytes.Contains(text, []byte("\r\n")) {
		doc.newline = "\r\n"
	}
	if len(doc.root.Value.(*hujson.Object).Members) > 0 && !bytes.Contains(doc.text[doc.root.StartOffset:doc.root.EndOffset], []byte("\n")) {
		doc.newline, doc.indent = "", ""
	}
	return doc, nil
}

func (d *document) problem(at *hujson.Value, message string) error {
	return fmt.Errorf("line %d: %s", 1+bytes.Count(d.text[:at.StartOffset], []byte("\n")), message)
}

func (d *document) pack() []byte {
	return append([]byte(d.mark), d.root.Pack()...)
}

func (d *document) isBlank() bool {
	return len(d.root.Value.(*hujson.Object).Members) == 0 && d.root.IsStandard()
}

var kindNames = map[hujson.Kind]string{'{': "an object", '[': "an array"}

// member returns a member of an object, which it adds at a depth if need be. Of two with one name, hosts read the last.
func (d *document) member(parent *hujson.Value, name string, empty hujson.ValueTrimmed, depth int) (*hujson.Value, error) {
	object := parent.Value.(*hujson.Object)
	for i := range slices.Backward(object.Members) {
		if m := &object.Members[i]; nameOf(m) == name {
			if m.Value.Value.Kind() != empty.Kind() {
				return nil, d.problem(&m.Value, fmt.Sprintf("%q must be %s", name, kindNames[empty.Kind()]))
			}
			return &m.Value, nil
		}
	}
	added := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{Value: empty}}
	if d.newline != "" {
		added.Value.BeforeExtra = hujson.Extra(" ")
	}
	d.place(parent, item{first: &added.Name, value: &added.Value}, depth)
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value, nil
}

// push adds an element to an array, at a depth.
func (d *document) push(parent *hujson.Value, element any, depth int) error {
	var options []json.Options
	if d.newline != "" {
		options = append(options, jsontext.WithIndent(d.indent))
	}
	text, err := json.Marshal(element, options...)
	if err != nil {
		return err
	}
	added, err := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), d.lineAt(depth)))
	if err != nil {
		return err
	}
	d.place(parent, item{first: &added, value: &added}, depth)
	array := parent.Value.(*hujson.Array)
	array.Elements = append(array.Elements, added)
	return nil
}

func (d *document) lineAt(depth int) []byte {
	return []byte(d.newline + strings.Repeat(d.indent, depth))
}

// place lays out an item that is about to end a container. Comments stay with what they followed.
func (d *document) place(container *hujson.Value, added item, depth int) {
	items, closing := itemsOf(container)
	comments := bytes.TrimRight(*closing, space)
	added.first.BeforeExtra = slices.Concat(comments, d.lineAt(depth))
	if *closing = (*closing)[len(comments):]; len(*closing) == 0 && len(items) == 0 {
		*closing = d.lineAt(depth - 1)
	}
	if len(items) > 0 && items[len(items)-1].value.AfterExtra != nil {
		added.value.AfterExtra = hujson.Extra{} // a trailing comma
	}
}

// item is an element or a member. First is whatever it starts with: the element, or the member's name.
type item struct {
	name         string
	first, value *hujson.Value
}

// itemsOf returns what is in a container, and the comments and space before its end.
func itemsOf(container *hujson.Value) (items []item, closing *hujson.Extra) {
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			items = append(items, item{nameOf(&c.Members[i]), &c.Members[i].Name, &c.Members[i].Value})
		}
		closing = &c.AfterExtra
	case *hujson.Array:
		for i := range c.Elements {
			items = append(items, item{first: &c.Elements[i], value: &c.Elements[i]})
		}
		closing = &c.AfterExtra
	}
	return items, closing
}

func nameOf(member *hujson.ObjectMember) string {
	return member.Name.Value.(hujson.Literal).String()
}

// prune drops the items of a container that goes picks, and reports whether that left nothing in it, not even a comment.
func prune(container *hujson.Value, goes func(name string, value *hujson.Value) bool) (emptied bool) {
	for i := 0; container != nil; {
		items, closing := itemsOf(container)
		if i == len(items) {
			break
		}
		if !goes(items[i].name, items[i].value) {
			i++
			continue
		}
		next := closing
		if i+1 < len(items) {
			next = &items[i+1].first.BeforeExtra
		} else if i > 0 {
			becomeLast(items[i-1], items[i])
		}
		*next = keepComments(items[i].first.BeforeExtra, *next)
		emptied = len(items) == 1 && closing.IsStandard()
		switch c := container.Value.(type) {
		case *hujson.Object:
			c.Members = slices.Delete(c.Members, i, i+1)
		case *hujson.Array:
			c.Elements = slices.Delete(c.Elements, i, i+1)
		}
	}
	return emptied
}

// becomeLast gives an item a trailing comma just if the one that is dropped after it had one.
func becomeLast(kept, dropped item) {
	if dropped.value.AfterExtra == nil {
		dropped.first.BeforeExtra = slices.Concat(kept.value.AfterExtra, dropped.first.BeforeExtra)
		kept.value.AfterExtra = nil
	} else if kept.value.AfterExtra == nil {
		kept.value.AfterExtra = hujson.Extra{}
	}
}

// keepComments puts the comments that led a dropped item before what followed it.
func keepComments(leading, following hujson.Extra) hujson.Extra {
	if !bytes.Contains(following, []byte("\n")) && bytes.Contains(leading, []byte("//")) {
		return slices.Concat(leading, following) // a line comment needs its newline
	}
	return slices.Concat(bytes.TrimRight(leading, space), following)
}
