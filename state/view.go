package state

import "github.com/hashicorp/go-memdb"

// View reads one snapshot of the graph. It is for one goroutine.
type View struct {
	txn *memdb.Txn
	// What was looked at: the roots of the sessions found, the ids not found, and, when
	// watching, channels that close once any of it may have changed.
	trees    []string
	missing  []string
	watching bool
	watches  []<-chan struct{}
}

// Tx is a View that can write. Nobody else sees its writes until Update commits them.
type Tx struct {
	View
	exclusive, writes bool
	// guarded is what the verdicts behind the transaction read, when the journal is shared.
	guarded []*footprint
}

// Writes reports whether the transaction has written anything.
func (tx *Tx) Writes() bool {
	return tx.writes
}

// memdb fails only on an unknown table or index, an empty id, or deleting what is not there: all bugs here.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (v *View) first(table, index string, args ...any) any {
	watch, object, err := v.txn.FirstWatch(table, index, args...)
	must(err)
	v.watch(watch)
	return object
}

func collect[T any](v *View, table, index string, args ...any) (objects []T) {
	iterator, err := v.txn.Get(table, index, args...)
	must(err)
	v.watch(iterator.WatchCh())
	for object := iterator.Next(); object != nil; object = iterator.Next() {
		objects = append(objects, object.(T))
	}
	return objects
}

func (v *View) watch(channel <-chan struct{}) {
	if v.watching {
		v.watches = append(v.watches, channel)
	}
}

func (tx *Tx) insert(table string, object any) {
	tx.writes = true
	must(tx.txn.Insert(table, object))
}

func (tx *Tx) delete(table string, object any) {
	tx.writes = true
	must(tx.txn.Delete(table, object))
}
