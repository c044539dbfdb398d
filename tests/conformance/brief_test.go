package conformance

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/policies"
)

type tokensCase struct {
	named
	Text string `json:"text"`
	Want int    `json:"want"`
}

func TestTokens(t *testing.T) {
	const library = "tmpolicy/lib/text/text.rego"
	query := must(rego.New(
		rego.Query("data.tmpolicy.lib.text.tokens(input)"), rego.Module(library, policies.Modules()[library]),
	).PrepareForEval(t.Context()))(t)
	conform(t, "tokens", func(t *testing.T, c tokensCase) (original, ours outcome) {
		results := must(query.Eval(t.Context(), rego.EvalInput(c.Text)))(t)
		return outcome{"tokens": fmt.Sprint(c.Want)}, outcome{"tokens": results[0].Expressions[0].String()}
	})
}

type briefCase struct {
	named
	Input any    `json:"input"`
	Want  string `json:"want"`
}

// Advice never quotes a brief. So each text field is padded to a size of its own, and the size
// that the advice reports tells which one was measured.
func TestBrief(t *testing.T) {
	const padding = 1000
	s := start(t, config{Roles: everyone, Split: settings{"brief_tokens": jsontext.Value("200")}})
	conform(t, "brief", func(t *testing.T, c briefCase) (original, ours outcome) {
		var texts []string
		fields, _ := c.Input.(map[string]any)
		for key, value := range fields {
			if text, _ := value.(string); text != "" {
				texts = append(texts, text)
				fields[key] = text + strings.Repeat("拆", padding*len(texts))
			}
		}
		s.decide(t, engine.Event{Type: engine.ToolCall, Session: c.Name, Tool: "subagent", Args: must(json.Marshal(c.Input))(t)})
		original, ours = outcome{}, outcome{}
		original.set("brief", c.Want)
		for _, advice := range s.decide(t, engine.Event{Type: engine.Request, Session: c.Name}).Advice {
			ours["brief"] += texts[figuresOf(t, advice).tokens/padding-1]
		}
		return original, ours
	})
}

type splitFigures struct{ tokens, maxTokens, maxCriteria int }

var splitText = regexp.MustCompile(`^## Team Split\n.*?(\d+) tokens \(limit (\d+)\).*criteria \(limit (\d+)\)`)

func figuresOf(t *testing.T, advice engine.Text) splitFigures {
	match := splitText.FindStringSubmatch(advice.Text)
	if match == nil {
		t.Fatalf("not split advice: %q", advice.Text)
	}
	number := func(i int) int { return must(strconv.Atoi(match[i]))(t) }
	return splitFigures{number(1), number(2), number(3)}
}
