package rules

import (
	"context"
	"strconv"
	"sync"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// hang makes a built-in wait, deaf to any order to stop, until it is released.
func hang(t *testing.T, builtin *ast.Builtin) (release func()) {
	original, released := topdown.GetBuiltin(builtin.Name), make(chan struct{})
	topdown.RegisterBuiltinFunc(builtin.Name, func(call topdown.BuiltinContext, operands []*ast.Term, yield func(*ast.Term) error) error {
		<-released
		return original(call, operands, yield)
	})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	return release
}

func TestRuleThatCannotBeStoppedIsLeftBehind(t *testing.T) {
	for name, c := range map[string]struct {
		builtin   *ast.Builtin
		call      string
		untrusted bool
	}{
		"in a built-in known for it": {ast.BitsShiftLeft, "bits.lsh(1, 2)", false},
		"in an untrusted policy":     {ast.BitsXOr, "bits.xor(1, 2)", true},
	} {
		t.Run(name, func(t *testing.T) {
			release := hang(t, c.builtin)
			folder := open(folderOf(t, files{
				"mine.rego":  mine + `advice contains {"id": "a", "text": "mine"} if { input.tool == "hang"; ` + c.call + ` > 0 }`,
				"other.rego": "package tmpolicy.rules.other\n" + `ask contains {"reason": "sure?"}`,
			}))
			policy := folder.Status().Policy
			eval := map[bool]func(context.Context, ast.Object, Graph) (*effects.Verdict, error){false: policy.Eval, true: policy.EvalUntrusted}[c.untrusted]
			verdictOn := func(session, tool string) *effects.Verdict {
				verdict, _ := eval(t.Context(), ast.MustParseTerm(`{"type": "tool.call", "session": "`+session+`", "tool": "`+tool+`"}`).Value.(ast.Object), nil)
				return verdict
			}
			asked := effects.List{{Effect: effects.Ask, Rule: "other", Detail: "sure?"}}
			failed := func(cause error) *effects.Verdict {
				return &effects.Verdict{Items: append(asked[:1:1], effects.Item{Effect: effects.Failed, Rule: "mine", Detail: cause.Error(), More: `{"grave":false}`}), Volatile: true}
			}

			assert.Equal(t, failed(errLate), verdictOn("s", "hang"))
			assert.Equal(t, &effects.Verdict{Items: asked}, verdictOn("s", "read"), "one such event costs the next nothing")
			assert.Equal(t, failed(errLate), verdictOn("s", "hang"))
			assert.Equal(t, failed(errStuck), verdictOn("s", "read"))
			assert.Equal(t, &effects.Verdict{Items: asked}, verdictOn("other", "read"), "one session's cost the others nothing")
			var more sync.WaitGroup
			for i := range maxOverruns - maxSessionOverruns {
				more.Go(func() { assert.Equal(t, failed(errLate), verdictOn(strconv.Itoa(i), "hang")) })
			}
			more.Wait()
			assert.Equal(t, failed(errStuck), verdictOn("other", "read"))

			release()
			require.Eventually(t, func() bool { return verdictOn("s", "hang").Items.Has(effects.Advice) }, 60*TimeLimit, TimeLimit/100)
		})
	}
}

func TestUnstoppableBuiltinsExist(t *testing.T) {
	for _, name := range unstoppable {
		assert.Contains(t, ast.BuiltinMap, name)
	}
}
