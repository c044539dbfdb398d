package rules

import (
	"context"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
)

// Graph is what rules see as data.graph.
type Graph interface {
	// Read returns the document at the start of a path, or nil, and the rest of the path.
	Read(path []string) (document ast.Value, rest []string)
}

// store gives OPA the folder's data and, lazily, the graph, both as ready-made values.
type store struct {
	storage.WritesNotSupported
	storage.PolicyNotSupported
	storage.TriggersNotSupported

	data  ast.Object
	graph Graph
	reads []graphRead

	mu     sync.Mutex
	closed bool
}

// close hands the graph, which is for one goroutine, back to its owner.
func (s *store) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

// graphRead is a document of the graph. Its value is nil if nothing was there.
type graphRead struct {
	path  []string
	value ast.Value
}

func (s *store) readGraph(path []string) (value ast.Value, rest []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, nil
	}
	value, rest = s.graph.Read(path)
	path = path[:len(path)-len(rest)]
	// One more than an entry can hold is enough to tell that there are too many.
	if len(s.reads) <= maxEntryReads && !slices.ContainsFunc(s.reads, func(read graphRead) bool { return slices.Equal(read.path, path) }) {
		s.reads = append(s.reads, graphRead{path, value})
	}
	return value, rest
}

// stillReads repeats an earlier evaluation's read, which makes it one of this evaluation's too.
func (s *store) stillReads(read graphRead) bool {
	if s.graph == nil {
		return false
	}
	value, rest := s.readGraph(read.path)
	if value == nil || read.value == nil {
		return value == read.value
	}
	return len(rest) == 0 && terms.Identical(&ast.Term{Value: value}, &ast.Term{Value: read.value})
}

var errNotFound = &storage.Error{Code: storage.NotFoundErr}

func (s *store) Read(_ context.Context, _ storage.Transaction, path storage.Path) (any, error) {
	var value ast.Value = s.data
	switch {
	case s.graph == nil:
	case len(path) == 0:
		graph, _ := s.readGraph(nil)
		value, _ = s.data.Merge(ast.NewObject(ast.Item(ast.InternedTerm("graph"), ast.NewTerm(graph))))
	case path[0] == "graph":
		value, path = s.readGraph(path[1:])
	}
	for _, step := range path {
		value = terms.Child(value, step)
	}
	if value == nil {
		return nil, errNotFound
	}
	return value, nil
}

// The Graph is one snapshot already, so there is nothing for transactions to do.

func (*store) NewTransaction(context.Context, ...storage.TransactionParams) (storage.Transaction, error) {
	return nil, nil
}

func (*store) Commit(context.Context, storage.Transaction) error { return nil }

func (*store) Abort(context.Context, storage.Transaction) {}

func (*store) Truncate(context.Context, storage.Transaction, storage.TransactionParams, storage.Iterator) error {
	return &storage.Error{Code: storage.WritesNotSupportedErr}
}
