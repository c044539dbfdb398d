package state

import (
	"encoding/binary"

	"github.com/hashicorp/go-memdb"
)

const (
	sessionTable = "sessions"
	rowTable     = "rows"

	byID     = "id"
	byAlias  = "alias"
	byParent = "parent"
	byRoot   = "root"
	byOwner  = "id_prefix"
)

func newDB() *memdb.MemDB {
	sessionIndex := func(name string, unique bool, field func(*Session) string) *memdb.IndexSchema {
		return &memdb.IndexSchema{Name: name, Unique: unique, AllowMissing: name != byID, Indexer: indexer(func(object any) []byte {
			if value := field(object.(*Session)); value != "" {
				return appendField(nil, value)
			}
			return nil
		})}
	}
	db, err := memdb.NewMemDB(&memdb.DBSchema{Tables: map[string]*memdb.TableSchema{
		sessionTable: {Name: sessionTable, Indexes: map[string]*memdb.IndexSchema{
			byID:     sessionIndex(byID, true, func(s *Session) string { return s.ID }),
			byAlias:  sessionIndex(byAlias, false, (*Session).Alias),
			byParent: sessionIndex(byParent, false, func(s *Session) string { return s.Parent }),
			// Most sessions are roots, and leaving those out saves an index entry each.
			byRoot: sessionIndex(byRoot, false, func(s *Session) string {
				if s.Parent == "" {
					return ""
				}
				return s.Root
			}),
		}},
		rowTable: {Name: rowTable, Indexes: map[string]*memdb.IndexSchema{
			byID: {Name: byID, Unique: true, Indexer: indexer(func(object any) []byte {
				r := object.(*row)
				return appendField(appendField(appendField(nil, r.session), r.kind), r.key)
			})},
		}},
	}})
	if err != nil {
		panic(err) // the schema is a constant
	}
	return db
}

// indexer makes an index key without reflection. Nil leaves the object out of the index.
type indexer func(object any) []byte

func (f indexer) FromObject(object any) (bool, []byte, error) {
	key := f(object)
	return key != nil, key, nil
}

func (indexer) FromArgs(args ...any) (key []byte, _ error) {
	for _, arg := range args {
		key = appendField(key, arg.(string))
	}
	return key, nil
}

func (f indexer) PrefixFromArgs(args ...any) ([]byte, error) {
	return f.FromArgs(args...)
}

// appendField writes the length first, so that no id, whatever bytes it holds, is the start of another.
func appendField(key []byte, field string) []byte {
	if key == nil {
		key = make([]byte, 0, len(field)+binary.MaxVarintLen16)
	}
	return append(binary.AppendUvarint(key, uint64(len(field))), field...)
}
