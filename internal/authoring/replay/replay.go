// Package replay runs recorded events, or a host's recorded hooks, through an engine in memory.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tmpolicy/tmpolicy/adapters"
	"github.com/tmpolicy/tmpolicy/adapters/dialect"
	"github.com/tmpolicy/tmpolicy/adapters/hook"
	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
)

// Options say what the lines are, and what decides them.
type Options struct {
	// Engine has its OnDecision replaced.
	Engine engine.Options
	// Host is whose hooks the lines record, or "" for events.
	Host string
	// PolicyFor, if set, finds a workspace's own policy folder, or "".
	PolicyFor func(workspace string) (string, error)
}

// Step is one line, and what came of it. A hook may amount to several events, or none.
type Step struct {
	Line   int
	Traces []*engine.Trace
	// Notices are about what may be a slip.
	Notices []string
	Err     error
}

// Decision sums up the step's decisions.
func (s Step) Decision() engine.Decision {
	var items effects.List
	var args jsontext.Value
	text := ""
	for _, trace := range s.Traces {
		if trace.Superseded {
			continue
		}
		if items, text = append(items, trace.Items...), cmp.Or(trace.Redacted, text); trace.Items.Has(effects.Rewrite) {
			args = trace.Event.Args
		}
	}
	decision := engine.DecisionOf(items)
	decision.Args, decision.Text = args, text
	return decision
}

// Replay is an engine that is fed by lines.
type Replay struct {
	Engine *engine.Engine

	options Options
	traces  []*engine.Trace
	met     map[agentUnder]bool
}

// New returns a replay, or the error of a policy that does not load.
func New(options Options) (r *Replay, err error) {
	if options.Host != "" {
		if _, err := dialect.Of(options.Host); err != nil {
			return nil, err
		}
	}
	r = &Replay{options: options, met: map[agentUnder]bool{}}
	options.Engine.OnDecision = func(trace *engine.Trace) { r.traces = append(r.traces, trace) }
	if r.Engine, err = engine.New(options.Engine); err != nil {
		return nil, err
	}
	if status := r.Engine.Reload(""); status.Error != "" {
		return nil, errors.New(status.Error)
	}
	return r, nil
}

// Run decides each event. A bad one is a Step with an error, and the rest go on.
// Before it waits for more input it calls flush, so that a pipe gets its answers.
func (r *Replay) Run(ctx context.Context, input io.Reader, each func(Step) error, flush func() error) error {
	for file := newEventFile(input); ; {
		if file.lines.Buffered() == 0 {
			if err := flush(); err != nil {
				return err
			}
		}
		entries, readErr := file.next()
		isLast := errors.Is(readErr, io.EOF)
		if readErr != nil && !isLast {
			return readErr
		}
		for _, entry := range entries {
			r.traces = nil
			err := r.decide(ctx, entry.text)
			if err := each(Step{entry.line, r.traces, r.nearMisses(ctx), err}); err != nil {
				return err
			}
		}
		if isLast {
			return nil
		}
	}
}

func (r *Replay) decide(ctx context.Context, line []byte) error {
	if r.options.Host != "" && len(line) <= engine.MaxEventBytes {
		return r.decideHook(ctx, line)
	}
	event, err := engine.ParseEvent(line)
	if err != nil {
		return err
	}
	if event.Policy, err = r.policyFor(event.Workspace); err != nil {
		return err
	}
	_, err = r.Engine.Decide(ctx, event)
	return err
}

func (r *Replay) policyFor(workspace string) (string, error) {
	if r.options.PolicyFor == nil || workspace == "" {
		return "", nil
	}
	return r.options.PolicyFor(workspace)
}

// decideHook takes a row with the hook's name and its payload, or a payload that names its hook.
func (r *Replay) decideHook(ctx context.Context, line []byte) error {
	var row struct {
		Hook     string         `json:"hook"`
		Event    string         `json:"event"`
		OwnName  string         `json:"hook_event_name"`
		Recorded jsontext.Value `json:"payload"`
	}
	if err := json.Unmarshal(line, &row, jsontext.AllowInvalidUTF8(true)); err != nil {
		return fmt.Errorf("%w: %w", engine.ErrBadEvent, err)
	}
	call := hook.Call{Engine: r.Engine, Name: cmp.Or(row.Hook, row.Event, row.OwnName), Payload: row.Recorded}
	if call.Name == "" {
		return fmt.Errorf(`%w: hook: missing; a line is {"hook": NAME, "payload": {...}}`, engine.ErrBadEvent)
	}
	if call.Payload == nil {
		call.Payload = line
	}
	_, err := adapters.Handle(ctx, r.options.Host, call)
	return err
}
