package rules

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/base/terms"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// TimeLimit is how long one rule may take over one event. A policy's rules together may take
// half as long again: each gets two thirds of what is left, so several that hang leave time for the rest.
const TimeLimit = time.Second

var (
	errLate  = fmt.Errorf("it ran for over %v, or over its share of the time", TimeLimit)
	errStuck = fmt.Errorf("it ran for over %v on earlier events, and has not stopped yet", TimeLimit)
)

// Eval returns the policy's verdict on an input. It asks each rule by itself, so that one
// rule's failure is reported in the verdict and does not silence the others.
func (p *Policy) Eval(ctx context.Context, input ast.Object, graph Graph) (*effects.Verdict, error) {
	return p.eval(ctx, input, graph, p.uninterruptible)
}

// EvalUntrusted is Eval for a policy that must not hold its caller up, whatever it does.
func (p *Policy) EvalUntrusted(ctx context.Context, input ast.Object, graph Graph) (*effects.Verdict, error) {
	return p.eval(ctx, input, graph, true)
}

func (p *Policy) eval(ctx context.Context, input ast.Object, graph Graph, uninterruptible bool) (*effects.Verdict, error) {
	e := &evaluation{
		policy: p, input: ast.NewTerm(input), eventType: terms.Text(input, "type"), session: terms.Text(input, "session"), graph: graph, started: time.Now(),
		outputs: make([]ast.Object, 0, len(p.rules)), done: make(chan *effects.Verdict, 2), // the merge's, and one in its place
	}
	e.clock.last, e.deadline, e.heapBefore = e.started, TimeLimit, recentHeapBytes(e.started)
	work := e.newRun(ctx)
	e.mu.Lock()
	e.timer = time.AfterFunc(checkInterval, func() { e.check(ctx) })
	e.mu.Unlock()
	defer e.finish()
	if uninterruptible {
		go work() // which costs a quarter more
	} else {
		work()
	}
	verdict := <-e.done
	return verdict, ctx.Err()
}

// unstoppable are the built-ins that cannot be interrupted, and can take for ever over a small argument.
var unstoppable = []string{
	"bits.lsh", "product", "graph.reachable_paths", "strings.render_template", "glob.match", "regex.globs_match",
	"graphql.is_valid", "graphql.parse", "graphql.parse_and_verify", "json.patch", "rego.parse_module",
}

func callsUnstoppable(compiler *ast.Compiler) bool {
	return slices.ContainsFunc(compiler.Required.Builtins, func(used *ast.Builtin) bool { return slices.Contains(unstoppable, used.Name) })
}

// evaluation takes one event through the rules and the merge. A run that is late or greedy is told to stop,
// and is left behind whether it does or not: a new one goes on from the next rule.
type evaluation struct {
	policy    *Policy
	input     *ast.Term
	eventType string
	session   string
	graph     Graph
	started   time.Time
	done      chan *effects.Verdict

	mu  sync.Mutex
	run *run
	// outputs has an entry for each rule that is done. deadline is that of the next step, on clock.
	outputs  []ast.Object
	deadline time.Duration
	clock    stopwatch
	// timer calls check, until the evaluation has finished.
	timer    *time.Timer
	finished bool
	// heapBefore is the heap's size when the run began. suspect says that the evaluation is counted among the suspects.
	heapBefore int64
	suspect    bool
}

// newRun returns the work that is left.
func (e *evaluation) newRun(ctx context.Context) func() {
	r, left := e.policy.newRun(e.input, e.graph), e.policy.rules[len(e.outputs):]
	e.run, r.started, r.failed = r, e.started, e.run != nil
	r.noMemo = tracerOf(ctx) != nil // a tracer must see every step
	return func() {
		defer r.ended.Store(true)
		for _, rule := range left {
			output, err := r.outputOf(ctx, rule, e.eventType, e.session)
			if err != nil {
				output, r.failed = failureOf(rule, err), true
			}
			if !e.accept(r, output) {
				rule.overruns.remove(e.session)
				return
			}
		}
		verdict, err := r.merge(ctx, e.outputs)
		if err != nil {
			e.failToMerge(err)
			return
		}
		own := *verdict
		own.Volatile = r.failed || len(r.nondeterministic) > 0
		e.done <- &own
	}
}

// accept takes a rule's output, unless its run has been left behind.
func (e *evaluation) accept(from *run, output ast.Object) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if from == e.run {
		e.advance(output)
	}
	return from == e.run
}

func (e *evaluation) advance(output ast.Object) {
	e.setSuspect(false)
	now, share := e.clock.read(time.Now()), TimeLimit/2
	if e.outputs = append(e.outputs, output); len(e.outputs) < len(e.policy.rules) {
		share = (TimeLimit*3/2 - now) * 2 / 3
	}
	e.deadline = now + share
}

func (e *evaluation) failToMerge(cause error) {
	verdict := effects.Unavailable(e.eventType, "merging the rules' outputs: "+cause.Error())
	verdict.Volatile = true
	e.done <- verdict
}

func failureOf(rule *rule, err error) ast.Object {
	names := make([]*ast.Term, len(rule.effects))
	for i, effect := range rule.effects {
		names[i] = ast.InternedTerm(effect.name)
	}
	return ast.NewObject(ast.Item(ast.InternedTerm("failure"), ast.ObjectTerm(
		ast.Item(ast.InternedTerm("message"), ast.StringTerm(err.Error())),
		ast.Item(ast.InternedTerm("effects"), ast.ArrayTerm(names...)),
	)))
}
