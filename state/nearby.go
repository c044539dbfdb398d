package state

import "github.com/open-policy-agent/opa/v1/ast"

// maxNearby is the most children, or facts, that ReadNearby takes in. Its cost must not grow with the graph.
const maxNearby = 32

// ReadNearby reads what a rule is most likely to ask about a session: its own entry and its
// ancestors', and, where there are few, its children's and its facts.
func (r *Reader) ReadNearby(id string) {
	readAll := func(relation string) {
		if ids, _ := r.Read([]string{relation, id}); ids != nil {
			ids.(*ast.Array).Foreach(func(id *ast.Term) { r.Read([]string{"sessions", string(id.Value.(ast.String))}) })
		}
	}
	r.Read([]string{"sessions", id})
	readAll("ancestors")
	if r.view.hasFew(sessionTable, byParent, id) {
		readAll("children")
		r.Read([]string{"running", id})
	}
	if r.view.hasFew(rowTable, byOwner, id, string(r.set.scope.Facts)) {
		r.Read([]string{"facts", id})
	}
}

func (v *View) hasFew(table, index string, args ...any) bool {
	iterator, err := v.txn.Get(table, index, args...)
	must(err)
	for range maxNearby + 1 {
		if iterator.Next() == nil {
			return true
		}
	}
	return false
}
