package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tmpolicy/tmpolicy/engine"
)

func Example() {
	e, err := engine.New(engine.Options{}) // the built-in defaults, in memory
	if err != nil {
		log.Fatal(err)
	}
	decision, err := e.Decide(context.Background(), engine.Event{
		Type: engine.ToolCall, Session: "s1", Call: "c1", Tool: "Agent",
		Args: []byte(`{"subagent_type": "reviewer", "prompt": "Review the diff."}`),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(decision.Delegation.Kind, decision.Delegation.AgentType, decision.Delegation.Child)
	// Output: spawn reviewer sub_s1_c1
}

// An agent that calls Plan before each model request keeps its prompt cache, whatever the policy does meanwhile.
func ExampleEngine_Plan() {
	policy, _ := os.MkdirTemp("", "policy")
	e, err := engine.New(engine.Options{Policy: policy})
	if err != nil {
		log.Fatal(err)
	}
	var history []string // an id for each message so far
	for i, config := range []string{
		`config: {roles: {"*": {permission: {webfetch: deny}}}, notes: [{id: a, text: "Be brief."}]}`,
		`config: {roles: {"*": {}}, notes: [{id: b, text: "Cite your sources."}]}`,
	} {
		_ = os.WriteFile(filepath.Join(policy, "data.yaml"), []byte(config), 0o600)
		e.Reload("")

		history = append(history, fmt.Sprint("message", i+1))
		request := engine.Event{Type: engine.Request, Session: "s1", Tools: []string{"read", "webfetch"}}
		plan, err := e.Plan(context.Background(), request, engine.RequestInfo{Anchors: history, Tail: history[i]})
		if err != nil {
			log.Fatal(err)
		}
		// Leave out plan.Remove, add plan.Notes to the system prompt, and put each advice after its anchor.
		fmt.Println(plan.Remove, plan.Notes, plan.Advice)
	}
	_ = os.RemoveAll(policy)
	// Output:
	// [webfetch] [Be brief.] []
	// [webfetch] [Be brief.] [{message2 Cite your sources.}]
}
