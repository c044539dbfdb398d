package decisionlog

import (
	"bytes"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/rules"
	"github.com/tmpolicy/tmpolicy/state"
)

// A short number in a fact is a count. A longer one may have come from an argument.
const maxFactDigits = 3

// scrubber takes out of one decision the text that rules may have copied from events.
// It never writes through a pointer or slice that it has not copied.
type scrubber struct {
	evaluations []evaluation
	phrases     []*phrases
	// names holds the words of the ids, agents and tools that the log shows anyway. Few decisions need it.
	names map[string]bool
}

func newScrubber(evaluations []evaluation, phrasesOf func(*rules.Policy) *phrases) *scrubber {
	s := &scrubber{evaluations: evaluations}
	for _, e := range evaluations {
		if e.policy != nil {
			s.phrases = append(s.phrases, phrasesOf(e.policy))
		}
	}
	return s
}

func (s *scrubber) text(text string) string {
	if s.phrases == nil {
		return text // no rule has run, so it is the engine that speaks
	}
	return mask(text, s.phrases, s.isName)
}

func (s *scrubber) isName(lowerWord string) bool {
	if s.names == nil {
		s.names = map[string]bool{}
		for _, e := range s.evaluations {
			for _, field := range plainFields {
				s.learn(e.input.Get(ast.InternedTerm(field)))
			}
			for _, read := range slices.Concat(e.reads, e.around) {
				if read.Value != nil && holdsOnlyNames(read.Path) {
					s.learn(ast.NewTerm(read.Value))
				}
			}
		}
	}
	return s.names[lowerWord]
}

func (s *scrubber) learn(document *ast.Term) {
	if document == nil {
		return
	}
	ast.WalkTerms(document, func(term *ast.Term) bool {
		name, _ := term.Value.(ast.String)
		for word := range strings.FieldsFuncSeq(strings.ToLower(string(name)), isPunctuation) {
			s.names[word] = true
		}
		return false
	})
}

func holdsOnlyNames(path []string) bool {
	return len(path) > 0 && slices.Contains([]string{"sessions", "children", "running", "ancestors", "descendants"}, path[0])
}

// read scrubs the path too, since a rule may look up an argument.
func (s *scrubber) read(read state.Read, call string) state.Read {
	if read.Value != nil && holdsOnlyNames(read.Path) {
		return read
	}
	read.Path = slices.Clone(read.Path)
	for i, step := range read.Path {
		switch {
		case step == call && call != "":
			read.Path[i] = thisCall
		case i == 0 && (step == "facts" || step == "calls"), i == 1 && read.Value != nil: // a session that exists
		default:
			read.Path[i] = s.text(step)
		}
	}
	if read.Value != nil {
		read.Value = s.value(read.Value)
	}
	return read
}

func (s *scrubber) value(value ast.Value) ast.Value {
	term := func(t *ast.Term) *ast.Term { return ast.NewTerm(s.value(t.Value)) }
	switch value := value.(type) {
	case ast.String:
		return ast.String(s.text(string(value)))
	case ast.Number:
		if len(value) > maxFactDigits {
			return ast.String(Withheld)
		}
	case *ast.Array:
		var elements []*ast.Term
		value.Foreach(func(element *ast.Term) { elements = append(elements, term(element)) })
		return ast.NewArray(elements...)
	case ast.Object:
		scrubbed := ast.NewObject()
		value.Foreach(func(key, member *ast.Term) { scrubbed.Insert(term(key), term(member)) })
		return scrubbed
	}
	return value
}

func (s *scrubber) verdict(v *rules.Verdict) {
	s.effects(&v.Remove, &v.Gate, &v.Notes, &v.Keep, &v.Advice)
	if v.Shadow = copyOf(v.Shadow); v.Shadow != nil {
		s.effects(&v.Shadow.Remove, &v.Shadow.Gate, &v.Shadow.Notes, &v.Shadow.Keep, &v.Shadow.Advice)
	}
	v.Remember, v.Forget, v.Errors = changed(v.Remember, s.fact), changed(v.Forget, s.fact), changed(v.Errors, s.failure)
	v.Tally = changed(v.Tally, func(tally *rules.Tally) { tally.Name = s.text(tally.Name) })
	v.Delegation = s.delegation(v.Delegation)
}

// outcome scrubs what a body holds besides its layers.
func (s *scrubber) outcome(body *Body) {
	d := &body.Decision
	s.effects(&d.Remove, &d.Gate, &d.Notes, &d.Keep, &d.Advice)
	d.Delegation = s.delegation(d.Delegation)
	d.Errors = changed(d.Errors, func(failure *rules.Error) {
		// Any other error says why a policy does not load.
		isThis := func(other rules.Error) bool { return other.Message == failure.Message }
		if slices.ContainsFunc(s.evaluations, func(e evaluation) bool { return slices.ContainsFunc(e.verdict.Errors, isThis) }) {
			s.failure(failure)
		}
	})
	body.Counts = changed(body.Counts, func(count *engine.Counter) {
		isTally := func(tally rules.Tally) bool { return tally.Name == count.Name }
		if slices.ContainsFunc(s.evaluations, func(e evaluation) bool { return slices.ContainsFunc(e.verdict.Tally, isTally) }) {
			count.Name = s.text(count.Name)
		}
	})
}

func (s *scrubber) effects(remove *[]rules.Removal, gate **rules.Gate, texts ...*[]rules.Text) {
	*remove = changed(*remove, func(removal *rules.Removal) { removal.Reason = s.text(removal.Reason) })
	if *gate = copyOf(*gate); *gate != nil {
		(*gate).Reason = s.text((*gate).Reason)
	}
	for _, list := range texts {
		*list = changed(*list, func(text *rules.Text) { text.ID, text.Text = s.text(text.ID), s.text(text.Text) })
	}
}

// delegation keeps the agent's name only if the graph has it too: a call that was denied made no child.
func (s *scrubber) delegation(found *rules.Delegation) *rules.Delegation {
	if found = outline(found); found != nil && found.Child == "" {
		found.AgentType = s.text(found.AgentType)
	}
	return found
}

func (s *scrubber) failure(failure *rules.Error) {
	failure.Message = s.text(failure.Message)
}

func (s *scrubber) fact(fact *rules.Fact) {
	fact.Key = s.text(fact.Key)
	if value, err := ast.ValueFromReader(bytes.NewReader(fact.Value)); err == nil {
		fact.Value, _ = appendJSON(nil, s.value(value)) // it came from JSON
	} else {
		fact.Value = nil
	}
}

func changed[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}
