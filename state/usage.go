package state

import (
	"maps"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Tokens is what some replies of a model took. Input leaves out what was read from the cache, or written to it.
type Tokens struct {
	Input      int64 `json:"input_tokens,omitzero"`
	Output     int64 `json:"output_tokens,omitzero"`
	CacheRead  int64 `json:"cache_read_tokens,omitzero"`
	CacheWrite int64 `json:"cache_write_tokens,omitzero"`
}

// Plus returns the sum.
func (t Tokens) Plus(other Tokens) Tokens {
	return Tokens{t.Input + other.Input, t.Output + other.Output, t.CacheRead + other.CacheRead, t.CacheWrite + other.CacheWrite}
}

// Beyond returns how much more there is of each kind than in other.
func (t Tokens) Beyond(other Tokens) Tokens {
	return Tokens{max(0, t.Input-other.Input), max(0, t.Output-other.Output), max(0, t.CacheRead-other.CacheRead), max(0, t.CacheWrite-other.CacheWrite)}
}

// Total adds the four kinds up.
func (t Tokens) Total() int64 {
	return t.Input + t.Output + t.CacheRead + t.CacheWrite
}

// Usage is a session's own tokens. There is one, under the empty key, and it outlasts the session's deletion.
type Usage struct {
	Models map[string]Tokens `json:"models"`
	// Recent has digests of the last replies' ids, since a host may report one twice.
	Recent []string `json:"recent,omitempty"`
}

// Transcript says how far a host's own record of a session has been counted. There is one, under the empty key.
type Transcript struct {
	Offset int64 `json:"offset,omitzero"`
	// Reply is the id of the last reply, and Counted its tokens. A host may write more of it later.
	Reply   string `json:"reply,omitempty"`
	Counted Tokens `json:"counted,omitzero"`
	// Proxied says that the proxy has been counting since Offset.
	Proxied bool `json:"proxied,omitzero"`
}

// TokensOf returns a session's own tokens, by model.
func (v *View) TokensOf(session *Session) map[string]Tokens {
	if usage := Usages.Get(v, session, ""); usage != nil {
		return maps.Clone(usage.Models)
	}
	return nil
}

// usageDocument adds the tree up each time, since sessions can move from one tree to another.
func usageDocument(_ Scope, v *View, s *Session, _ *string) ast.Value {
	root, tree := v.Root(s), map[string]Tokens{}
	for _, member := range append(collect[*Session](v, sessionTable, byRoot, root.ID), root) {
		if usage := Usages.Get(v, member, ""); usage != nil {
			for model, tokens := range usage.Models {
				tree[model] = tree[model].Plus(tokens)
			}
		}
	}
	return totalsDocument(v.TokensOf(s)).put("tree", ast.NewTerm(totalsDocument(tree).Object)).Object
}

func totalsDocument(byModel map[string]Tokens) fields {
	models, sum := newFields(), Tokens{}
	for model, tokens := range byModel {
		models.Insert(ast.StringTerm(model), ast.NewTerm(tokensDocument(tokens).Object))
		sum = sum.Plus(tokens)
	}
	return tokensDocument(sum).put("models", ast.NewTerm(models.Object))
}

func tokensDocument(t Tokens) fields {
	return newFields().put("input_tokens", ast.InternedTerm(t.Input)).put("output_tokens", ast.InternedTerm(t.Output)).
		put("cache_read_tokens", ast.InternedTerm(t.CacheRead)).put("cache_write_tokens", ast.InternedTerm(t.CacheWrite)).
		put("total_tokens", ast.InternedTerm(t.Total()))
}
