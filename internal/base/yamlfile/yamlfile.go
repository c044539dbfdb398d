// Package yamlfile parses the YAML that people write, within limits.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Limits on a YAML or JSON file. All but the first count each alias as a copy of what it stands for.
const (
	maxBytes         = 2 << 20
	maxExpandedBytes = 8 << 20
	maxValues        = 250_000
	maxDepth         = 64
	// The decoder compares each key of a mapping with every other.
	maxKeys = 10_000
)

// Parse returns a file's documents. It refuses one that would be costly to decode, or that YAML reads
// otherwise than a person does. An error starts with "line N: " if the line is known.
func Parse(text string) (documents []*yaml.Node, err error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the file is over %d MiB", maxBytes>>20)
	}
	var size extent
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := &yaml.Node{}
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, withCause(text, err)
		}
		if err := size.add(document, 0); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// ParseOne returns a file's only document. It refuses what OPA would drop without a word: the
// first of two equal keys, and any second document. For an empty file it returns nil.
func ParseOne(text string) (*yaml.Node, error) {
	documents, err := Parse(text)
	if len(documents) == 0 {
		return nil, err
	}
	for _, next := range documents[1:] {
		if next.Content[0].Tag != "!!null" {
			return nil, fmt.Errorf("line %d: a second YAML document would be ignored; merge it into the first", next.Line)
		}
	}
	return documents[0], documents[0].Decode(new(any))
}

// The hook client links this package, and would pay for compiling these on every call.
var (
	errorLine   = lazily(`^yaml: line (\d+): `)
	leadingZero = lazily(`^[-+]?0[0-9_]+$`)
	bareStar    = lazily(`(^|[{,])\s*\*[^\s:]*:`)
	notFinite   = lazily(`^[-+]?\.(?i:inf|nan)$`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// withCause names the common slips, of which the parser's own words give no idea.
func withCause(text string, err error) error {
	blamed := 1
	if match := errorLine().FindStringSubmatch(err.Error()); match != nil {
		blamed, _ = strconv.Atoi(match[1]) // digits only
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		// The parser blames the line itself, or the one before or after it.
		switch isNear := number >= blamed-1 && number <= blamed+1; {
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			return fmt.Errorf("line %d: this is not UTF-8; save the file as UTF-8", number)
		case isNear && strings.HasPrefix(strings.TrimLeft(line, " "), "\t") && !strings.HasPrefix(text, "{"):
			return fmt.Errorf("line %d: a tab indents this line; YAML needs spaces", number)
		case isNear && strings.Contains(line, ":\u00a0"):
			return fmt.Errorf("line %d: a no-break space follows the colon; type a plain one", number)
		case strings.HasPrefix(line, "```"):
			return fmt.Errorf("line %d: this is a Markdown fence; keep only what is inside it", number)
		case isNear && bareStar().MatchString(line):
			return fmt.Errorf(`line %d: YAML takes a key that starts with * for an alias; quote it, as in "*"`, number)
		}
	}
	return err
}

type extent struct{ values, bytes int }

func (s *extent) add(node *yaml.Node, depth int) error {
	s.values, s.bytes = s.values+1, s.bytes+len(node.Value)
	fail := func(format string, args ...any) error {
		return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
	}
	switch isNumber := node.Tag == "!!int" || node.Tag == "!!float"; {
	case s.values > maxValues || s.bytes > maxExpandedBytes:
		return fail("with its aliases written out, the file holds over %d values or %d MiB", maxValues, maxExpandedBytes>>20)
	case depth > maxDepth:
		return fail("this nests deeper than %d levels", maxDepth)
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys:
		return fail("this mapping has over %d keys", maxKeys)
	case isNumber && leadingZero().MatchString(node.Value):
		return fail("%s starts with a zero, which YAML takes for octal; write a number without commas or leading zeros, and quote text", node.Value)
	case isNumber && notFinite().MatchString(node.Value):
		return fail("%s has no form in JSON; leave the key out, or quote it", node.Value)
	case node.Alias != nil:
		return s.add(node.Alias, depth+1)
	}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if isKey && i > 0 && node.Style == yaml.FlowStyle && child.Tag == "!!int" && node.Content[i+1].Tag == "!!null" {
			return fmt.Errorf("line %d: the comma splits %s,%s in two; write the number without it", child.Line, node.Content[i-1].Value, child.Value)
		}
		if err := s.add(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Unmarshal is yaml.Unmarshal, with the checks of ParseOne.
func Unmarshal(text []byte, into any) error {
	document, err := ParseOne(string(text))
	if document == nil || err != nil {
		return err
	}
	return document.Decode(into)
}
