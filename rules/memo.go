package rules

import (
	"hash/maphash"
	"slices"

	"github.com/maypok86/otter/v2"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/inputs"
)

// Bounds, in estimated bytes, on what one policy remembers.
const (
	memoBytes     = 32 << 20
	maxEntryBytes = 512 << 10
	// Longer text is a brief or a result, which will not come again.
	maxTextBytes = 8 << 10
	// Checking more reads than this costs about as much as evaluating.
	maxEntryReads = 16
	seenOnceSlots = 1<<13 - 1
)

// memoEntry is a document's value, with everything that went into it.
type memoEntry struct {
	document *document
	hash     uint64
	// key holds the arguments, then the fields of input, nil where one was absent.
	key   []*ast.Term
	reads []graphRead

	// value is nil for a document that is undefined. verdict is for the merge alone.
	value   *ast.Term
	verdict *effects.Verdict
	bytes   int
}

func newMemo() *otter.Cache[uint64, *memoEntry] {
	return otter.Must(&otter.Options[uint64, *memoEntry]{
		MaximumWeight: memoBytes,
		Weigher:       func(_ uint64, m *memoEntry) uint32 { return uint32(m.bytes) },
		Executor:      func(upkeep func()) { upkeep() }, // cheaper than a goroutine
	})
}

var (
	memoSeed     = maphash.MakeSeed()
	null         = ast.NullTerm()
	sessionField = ast.StringTerm("session")
)

// keyFor returns an entry that lacks only its value, or nil if the document cannot have one here.
func (r *run) keyFor(doc *document, args []*ast.Term) *memoEntry {
	if doc == nil || doc.clauses == nil || doc.uncacheable || r.noMemo {
		return nil
	}
	switch readsInput, readsGraph := doc.fields != nil || doc.recurring, len(doc.collections) > 0; {
	case readsInput && (r.frames > 0 || r.pureOnly), readsGraph && r.pureOnly:
		return nil
	case readsGraph && !doc.recurring && !slices.ContainsFunc(doc.fields, sessionField.Equal):
		return nil // its reads would take in those of whichever session came first
	}
	m := &memoEntry{document: doc, hash: maphash.Comparable(memoSeed, doc)}
	m.key = append(make([]*ast.Term, 0, len(args)+len(doc.fields)+1), args...)
	for _, field := range doc.fields {
		m.key = append(m.key, r.input.Get(field))
	}
	if doc.recurring {
		m.key = append(m.key, r.recurringInput())
	}
	for _, term := range m.key {
		if term == nil {
			term = null
		} else if text, isText := term.Value.(ast.String); isText && len(text) > maxTextBytes {
			return nil
		}
		m.hash = m.hash*1099511628211 + uint64(term.Hash())
	}
	return m
}

func (r *run) recurringInput() *ast.Term {
	if r.recurring == nil {
		fields := ast.NewObject()
		r.input.Value.(ast.Object).Foreach(func(name, value *ast.Term) {
			if !inputs.IsOneOff(string(name.Value.(ast.String))) {
				fields.Insert(name, value)
			}
		})
		r.recurring = ast.NewTerm(fields)
	}
	return r.recurring
}

// lookUp returns an earlier entry with the same key, if the graph still reads as it did then.
func (r *run) lookUp(wanted *memoEntry) *memoEntry {
	if wanted == nil {
		return nil
	}
	m, found := r.policy.memo.GetIfPresent(wanted.hash)
	if !found || m.document != wanted.document || !slices.EqualFunc(m.key, wanted.key, terms.Identical) {
		return nil
	}
	for _, read := range m.reads {
		if !r.store.stillReads(read) {
			return nil
		}
	}
	return m
}

// stage keeps a value until its query is known to have succeeded: OPA finds a conflict only after it has cached one side.
func (r *run) stage(m *memoEntry, value *ast.Term) {
	// Most keys, such as a command or a short session, never come again, so a value is kept only when its key comes a second time.
	if m == nil || len(m.key) > 0 && r.policy.seenOnce[m.hash%seenOnceSlots].Swap(m.hash) != m.hash {
		return
	}
	m.value = value
	r.pending = append(r.pending, m)
}

func (r *run) commitMemo() {
	for _, m := range r.pending {
		if len(m.document.collections) > 0 {
			if len(r.store.reads) > maxEntryReads {
				continue
			}
			// The document may have used what an earlier one read, and OPA looks for a conflicting
			// value only after it has cached the first. So reads count from the start until now.
			m.reads = slices.DeleteFunc(slices.Clone(r.store.reads), func(read graphRead) bool { return !m.document.mayUse(read) })
		}
		if m.weigh() <= maxEntryBytes {
			r.policy.memo.Set(m.hash, m)
		}
	}
	r.pending = r.pending[:0]
}

func (m *memoEntry) weigh() int {
	m.bytes = 256 + sizeOf(m.value, maxEntryBytes)
	for _, term := range m.key {
		m.bytes += sizeOf(term, maxTextBytes)
	}
	for _, read := range m.reads {
		m.bytes += sizeOf(&ast.Term{Value: read.value}, maxTextBytes)
	}
	return m.bytes
}

// sizeOf counts a string that is longer than maxText as too big to keep.
func sizeOf(term *ast.Term, maxText int) (bytes int) {
	if term == nil {
		return 0
	}
	add := func(part *ast.Term) { bytes += sizeOf(part, maxText) }
	switch value := term.Value.(type) {
	case ast.String:
		if bytes = len(value); bytes > maxText {
			return maxEntryBytes
		}
	case *ast.Array:
		value.Foreach(add)
	case ast.Set:
		value.Foreach(add)
	case ast.Object:
		value.Foreach(func(key, member *ast.Term) { add(key); add(member) })
	}
	return bytes + 64
}

// documentCache is OPA's cache of one evaluation, backed by what earlier ones worked out.
type documentCache struct {
	topdown.VirtualCache
	run *run
}

// A frame is pushed for `with`, under which input is not the run's.
func (c documentCache) Push() { c.run.frames++; c.VirtualCache.Push() }
func (c documentCache) Pop()  { c.run.frames--; c.VirtualCache.Pop() }

func (c documentCache) Get(ref ast.Ref) (value *ast.Term, undefined bool) {
	if value, undefined = c.VirtualCache.Get(ref); value != nil || undefined {
		return value, undefined
	}
	m := c.run.lookUp(c.keyFor(ref))
	if m == nil {
		return nil, false
	}
	if len(m.reads) > 0 { // so as not to check its reads twice
		c.VirtualCache.Put(ref, m.value)
	}
	return m.value, m.value == nil
}

func (c documentCache) Put(ref ast.Ref, value *ast.Term) {
	c.VirtualCache.Put(ref, value)
	c.run.stage(c.keyFor(ref), value)
}

// keyFor takes OPA's key: a rule's path, or a function's path followed by its arguments.
func (c documentCache) keyFor(ref ast.Ref) *memoEntry {
	var args []*ast.Term
	if function, isCall := ref[0].Value.(ast.Ref); isCall {
		ref, args = function, ref[1:]
	}
	if doc := c.run.policy.documents.find(ref); doc != nil && !doc.isEffect {
		return c.run.keyFor(doc, args)
	}
	return nil
}
