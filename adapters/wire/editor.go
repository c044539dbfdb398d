package wire

// An editor collects changes to a document's values. It leaves the document
// alone: render puts the changed body together.
type editor map[value]*change

// A change is what happens to one value. Its texts are JSON.
type change struct {
	dropped     bool
	replacement string   // stands for the value
	text        []byte   // stands for a string, before any suffix or wrapper
	suffix      string   // goes before a string's closing quote
	wrapper     envelope // makes a string the first element of a new list
	first, last []string // new children
	after       []string // new siblings
	remaining   int      // children not dropped; counted at the first drop
}

// An envelope is the JSON around a string that makes it a block or a message.
type envelope struct{ head, tail string }

func (e envelope) around(text string) string { return e.head + quote(text) + e.tail }

// at returns the value's change. Its ancestors get an empty one, which is how
// render finds the way to it.
func (ed editor) at(v value) *change {
	for a := v; a.exists() && ed[a] == nil; a = a.parent() {
		ed[a] = new(change)
	}
	return ed[v]
}

func (ed editor) dropped(v value) bool { return ed[v] != nil && ed[v].dropped }

// drop removes a member or element, if it exists, and reports whether it was
// the last that its parent had.
func (ed editor) drop(v value) (emptied bool) {
	if !v.exists() || ed.dropped(v) {
		return false
	}
	ed.at(v).dropped = true
	parent := ed.at(v.parent())
	if parent.remaining == 0 {
		parent.remaining = v.parent().count()
	}
	parent.remaining--
	return parent.remaining == 0
}

// set gives an object a field, in place of the one it may have.
func (ed editor) set(object value, k key, json string) {
	if old := object.member(k); old.exists() {
		ed.at(old).replacement = json
		return
	}
	c := ed.at(object)
	c.last = append(c.last, quote(k.String())+":"+json)
}

// extend adds a paragraph to a string field, which may be empty or absent.
func (ed editor) extend(object value, k key, text string) {
	old := object.get(k)
	if !old.hasText() {
		ed.set(object, k, quote(text))
		return
	}
	quoted := quote("\n\n" + text)
	ed.at(old).suffix += quoted[1 : len(quoted)-1]
}

// push adds an element to the end of a list. A string counts as shorthand for a
// list of one, and is spelled out in the same envelope.
func (ed editor) push(list value, e envelope, text string) {
	c := ed.at(list)
	c.wrapper = e
	c.last = append(c.last, e.around(text))
}

// pushTo is push for a field that may be absent.
func (ed editor) pushTo(object value, k key, e envelope, text string) {
	if list := object.member(k); list.exists() {
		ed.push(list, e, text)
	} else {
		ed.set(object, k, "["+e.around(text)+"]")
	}
}

func (ed editor) prepend(list value, json string) {
	c := ed.at(list)
	c.first = append(c.first, json)
}

func (ed editor) insertAfter(element value, json string) {
	c := ed.at(element)
	c.after = append(c.after, json)
}
