package rules

import (
	"context"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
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
}

var errNotFound = &storage.Error{Code: storage.NotFoundErr}

func (s *store) Read(_ context.Context, _ storage.Transaction, path storage.Path) (any, error) {
	var value ast.Value = s.data
	switch {
	case s.graph == nil:
	case len(path) == 0:
		graph, _ := s.graph.Read(nil)
		value, _ = s.data.Merge(ast.NewObject(ast.Item(ast.InternedTerm("graph"), ast.NewTerm(graph))))
	case path[0] == "graph":
		value, path = s.graph.Read(path[1:])
	}
	for _, step := range path {
		value = child(value, step)
	}
	if value == nil {
		return nil, errNotFound
	}
	return value, nil
}

func child(value ast.Value, step string) ast.Value {
	switch container := value.(type) {
	case ast.Object:
		if term := container.Get(ast.StringTerm(step)); term != nil {
			return term.Value
		}
	case *ast.Array:
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < container.Len() {
			return container.Elem(index).Value
		}
	}
	return nil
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
