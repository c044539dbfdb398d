package decisionlog

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/inputs"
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
		return text // no rule has run, so the text is the engine's own
	}
	return mask(text, s.phrases, s.isName)
}

func (s *scrubber) isName(lowerWord string) bool {
	if s.names == nil {
		s.names = map[string]bool{}
		for _, e := range s.evaluations {
			for field, row := range inputs.Table() {
				if row.Safe {
					s.learn(e.input.Get(ast.InternedTerm(field)))
				}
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
	return len(path) > 0 && slices.Contains([]string{"sessions", "aliases", "children", "running", "ancestors", "descendants", "counts", "usage"}, path[0])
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

// loggable drops the other fields that an item's row does not name. They are withheld whole.
func loggable(items effects.List) effects.List {
	return items.Map(func(item *effects.Item) {
		row := item.Row()
		item.EditMore(func(name, value string) string {
			if slices.Contains(row.Safe, name) || slices.Contains(row.Masked, name) {
				return value
			}
			return ""
		})
	})
}

// item masks every field that the item's row does not call safe.
func (s *scrubber) item(item *effects.Item) {
	row := item.Row()
	if !slices.Contains(row.Safe, row.Subject) {
		item.Subject = s.text(item.Subject)
	}
	if !slices.Contains(row.Safe, row.Detail) {
		item.Detail = s.text(item.Detail)
	}
	hasChild := item.Field("child") != ""
	item.EditMore(func(name, value string) string {
		// The graph has the agent's name too, unless the call was denied and made no child.
		if slices.Contains(row.Safe, name) || name == "agent_type" && hasChild {
			return value
		}
		parsed, err := ast.ValueFromReader(strings.NewReader(value))
		if err != nil {
			return ""
		}
		masked, _ := terms.AppendJSON(nil, s.value(parsed)) // it came from JSON
		return string(masked)
	})
}

// outcome scrubs what a body holds besides its layers.
func (s *scrubber) outcome(body *Body) {
	isFromARule := func(effect string, matches func(effects.Item) bool) bool {
		return slices.ContainsFunc(s.evaluations, func(e evaluation) bool { return slices.ContainsFunc(e.verdict.Items.Of(effect), matches) })
	}
	body.Decision = body.Decision.Map(func(item *effects.Item) {
		// Any other error says why a policy does not load.
		if item.Effect != effects.Failed || isFromARule(effects.Failed, func(own effects.Item) bool { return own.Detail == item.Detail }) {
			s.item(item)
		}
	})
	body.Counts = slices.Clone(body.Counts)
	for i, count := range body.Counts {
		if isFromARule(effects.Tally, func(tally effects.Item) bool { return tally.Subject == count.Name }) {
			body.Counts[i].Name = s.text(count.Name)
		}
	}
}
