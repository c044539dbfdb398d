package engine_test

import (
	"context"
	"fmt"
	"log"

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
