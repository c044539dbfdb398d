// Package redact replaces the secrets in a text, given their patterns.
package redact

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Placeholder starts the text that stands where a secret was. The rule placeholder_guard looks for it.
const Placeholder = "[redacted by tmpolicy: "

// Everything is the pattern for a text that cannot be checked.
const Everything = `(?s).+`

// Pattern is one kind of secret.
type Pattern struct {
	// Pattern is a regular expression. If it has a group named "secret", only that is replaced.
	Pattern string `json:"pattern"`
	Label   string `json:"label"`
	// Unless is a regular expression for the secrets that are to be left alone, such as examples.
	Unless string `json:"unless,omitempty"`
}

// Redactor replaces the matches of some patterns. Nil has none. It is safe for concurrent use.
type Redactor struct {
	Patterns []Pattern
	// Digest is the same for the same patterns, in any process.
	Digest string

	matchers []matcher
	// scanned has the spans of texts by their hash, since each request brings all the earlier results again.
	scanned *lru.Cache[uint64, []span]
	seed    maphash.Seed
}

type matcher struct {
	finds, unless *regexp.Regexp
	// prefix starts every match. A text is searched for it many times faster than the expression runs.
	prefix string
	group  int
	// startsWord stands for a leading \b, which would hide the prefix from Go's regexp.
	startsWord bool
}

// span is where a pattern, given by its index, has a secret.
type span struct{ start, end, pattern int }

const (
	rememberedRedactors = 32
	rememberedTexts     = 1 << 15
	// A text with more secrets than this is replaced whole, which bounds the memory for it and the reply.
	maxSpans = 10_000
)

var redactors, _ = lru.New[string, *Redactor](rememberedRedactors) // the size is positive

// For returns the redactor of some patterns. One that does not compile matches everything.
func For(patterns []Pattern) *Redactor {
	if len(patterns) == 0 {
		return nil
	}
	hash := sha256.New()
	for _, p := range patterns {
		hash.Write([]byte(p.Pattern + "\x00" + p.Label + "\x00" + p.Unless + "\x00"))
	}
	digest := fmt.Sprintf("%x", hash.Sum(nil)[:16])
	if known, found := redactors.Get(digest); found {
		return known
	}
	r := &Redactor{Patterns: patterns, Digest: digest, seed: maphash.MakeSeed()}
	r.scanned, _ = lru.New[uint64, []span](rememberedTexts)
	for _, p := range patterns {
		r.matchers = append(r.matchers, compile(p))
	}
	redactors.Add(digest, r)
	return r
}

func compile(p Pattern) (m matcher) {
	var err error
	if m.finds, err = regexp.Compile(p.Pattern); err != nil {
		return matcher{finds: regexp.MustCompile(Everything)}
	}
	if rest, found := strings.CutPrefix(p.Pattern, `\b`); found {
		if bare, err := regexp.Compile(rest); err == nil {
			if prefix, _ := bare.LiteralPrefix(); prefix != "" && isWordByte(prefix[0]) {
				m.finds, m.startsWord = bare, true
			}
		}
	}
	m.prefix, _ = m.finds.LiteralPrefix()
	if m.group = max(0, m.finds.SubexpIndex("secret")); p.Unless != "" {
		m.unless, _ = regexp.Compile(p.Unless) // without it, more is redacted
	}
	return m
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// Results are often JSON inside a string, where a line or a colour ends in a letter.
var escapeAtEnd = regexp.MustCompile(`(\\[nrt]|\\u[0-9a-f]{4}|%[0-9A-F]{2}|\[[0-9;]*m)$`)

func isInsideWord(text string, at int) bool {
	return at > 0 && isWordByte(text[at-1]) && !escapeAtEnd.MatchString(text[max(0, at-12):at])
}

var placeholders = regexp.MustCompile(regexp.QuoteMeta(Placeholder) + `[\w .-]{1,64}\]`)

// scan runs every pattern over the text as it came, so that no pattern can hide a secret from another.
func (r *Redactor) scan(text string) (spans []span) {
	var done [][]int
	for i, m := range r.matchers {
		if !strings.Contains(text, m.prefix) {
			continue
		}
		for _, match := range m.finds.FindAllStringSubmatchIndex(text, -1) {
			found := span{match[2*m.group], match[2*m.group+1], i}
			if found.start == found.end || m.startsWord && isInsideWord(text, match[0]) ||
				m.unless != nil && m.unless.MatchString(text[found.start:found.end]) {
				continue
			}
			if done == nil {
				done = append([][]int{{0, 0}}, placeholders.FindAllStringIndex(text, -1)...)
			}
			// A hook may have redacted the text already.
			after, _ := slices.BinarySearchFunc(done, found.start+1, func(old []int, at int) int { return cmp.Compare(old[0], at) })
			if done[after-1][1] < found.end {
				spans = append(spans, found)
			}
			if len(spans) > maxSpans {
				return []span{{0, len(text), i}}
			}
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end, a.pattern-b.pattern) })
	return spans
}

// replace gives secrets that overlap one placeholder, with the label of the first.
func (r *Redactor) replace(text string, spans []span) string {
	var out strings.Builder
	end := 0
	for i, s := range spans {
		if i == 0 || s.start > end {
			out.WriteString(text[end:s.start] + Placeholder + r.Patterns[s.pattern].Label + "]")
		}
		end = max(end, s.end)
	}
	return out.String() + text[end:]
}

// Text returns a text without its secrets, and the indexes of the patterns that found any.
func (r *Redactor) Text(text string) (redacted string, found []int) {
	if r == nil {
		return text, nil
	}
	spans := r.scan(text)
	if spans == nil {
		return text, nil
	}
	for _, s := range spans {
		found = append(found, s.pattern)
	}
	slices.Sort(found)
	return r.replace(text, spans), slices.Compact(found)
}
