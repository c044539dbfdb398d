package decisionlog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/rules"
)

const (
	// After withheld text, only a phrase this long shows that the policy is speaking again.
	resumingPhrase = 12
	// Past this, the rest of a text that is not the policy's is withheld unread.
	maxSearchedBytes = 4 << 10
	maxNumberDigits  = 9
)

// What OPA and the engine say of a rule that fails. Their other messages may quote a value.
var failurePhrases = []string{
	"eval_conflict_error", "eval_type_error", "eval_builtin_error", "internal error",
	"it ran for over 1s, or over its share of the time", "it ran for over 1s on earlier events, and has not stopped yet",
	"merging the rules' outputs",
	"complete rules must not produce multiple outputs", "functions must not produce multiple outputs for same inputs",
	"object keys must be unique", "the result is undefined", "missing field", "unknown key", "expected", "but got",
}

// blank is where a rule puts a value into a string of its own.
var blank = regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z]|\{workspace\}`)

// phrases are the strings that a policy spells out, cut at their blanks, by their first word.
//
// A rule may copy text from an event into what it says, in any encoding. Looking for that text
// would miss some, so the log keeps only what it can trace to the policy or to a name.
type phrases struct {
	byFirstWord map[string][]phrase
}

type phrase struct {
	text string
	// beforeNumber says that %d comes next.
	beforeNumber bool
}

func newPhrases(spelt []string) *phrases {
	p := &phrases{map[string][]phrase{}}
	for _, text := range slices.Concat(spelt, failurePhrases) {
		if strings.HasSuffix(text, ".rego") {
			text += ":%d"
		}
		start := 0
		for _, at := range blank.FindAllStringIndex(text, -1) {
			p.add(text[start:at[0]], text[at[1]-1] == 'd')
			start = at[1]
		}
		p.add(text[start:], false)
		p.add(text, false)
	}
	for _, list := range p.byFirstWord {
		slices.SortFunc(list, func(a, b phrase) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	return p
}

func (p *phrases) add(text string, beforeNumber bool) {
	text = strings.TrimFunc(text, isPunctuation)
	if strings.TrimFunc(text, unicode.IsDigit) == "" {
		return // any number could be spelt from these
	}
	key := strings.ToLower(firstWord(text))
	if i := slices.IndexFunc(p.byFirstWord[key], func(known phrase) bool { return known.text == text }); i >= 0 {
		p.byFirstWord[key][i].beforeNumber = p.byFirstWord[key][i].beforeNumber || beforeNumber
	} else {
		p.byFirstWord[key] = append(p.byFirstWord[key], phrase{text, beforeNumber})
	}
}

// longest returns the longest phrase that opens the text and does not end inside a word.
func (p *phrases) longest(text, lowerWord string) phrase {
	for _, known := range p.byFirstWord[lowerWord] {
		if end := len(known.text); end <= len(text) && strings.EqualFold(text[:end], known.text) && firstWord(text[end:]) == "" {
			return known
		}
	}
	return phrase{}
}

func isPunctuation(r rune) bool {
	return r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func firstWord(text string) string {
	if end := strings.IndexFunc(text, isPunctuation); end >= 0 {
		return text[:end]
	}
	return text
}

// mask replaces each stretch of a text that is neither a phrase nor a name.
func mask(text string, known []*phrases, isName func(lowerWord string) bool) string {
	var kept strings.Builder
	copied, hiding, numberDue := 0, false, false
	for at := 0; at < len(text) && (!hiding || at < maxSearchedBytes); {
		word := firstWord(text[at:])
		if word == "" {
			at++
			continue
		}
		var best phrase
		lowerWord := strings.ToLower(word)
		for _, p := range known {
			if found := p.longest(text[at:], lowerWord); len(found.text) > len(best.text) {
				best = found
			}
		}
		switch {
		case hiding && len(best.text) >= resumingPhrase:
			kept.WriteByte(' ')
			copied, hiding = at, false
		case hiding:
			best = phrase{}
		case best.text != "", numberDue && isNumber(word), isName(lowerWord):
		default:
			kept.WriteString(text[copied:at] + Withheld)
			hiding = true
		}
		at, numberDue = at+max(len(word), len(best.text)), best.beforeNumber
	}
	switch {
	case kept.Len() == 0:
		return text
	case !hiding:
		kept.WriteString(text[copied:])
	}
	return kept.String()
}

func isNumber(word string) bool {
	return len(word) <= maxNumberDigits && strings.TrimFunc(word, unicode.IsDigit) == ""
}

// stringsOf returns every string that a policy's code and data spell out, and its files' names.
func stringsOf(policy *rules.Policy) []string {
	found := map[string]bool{}
	add := func(text string) { found[text] = true }
	terms.EachString(ast.NewTerm(policy.Data), add)
	for name, module := range policy.Compiler.Modules {
		add(name)
		terms.EachString(module, add)
	}
	return slices.Sorted(maps.Keys(found))
}
