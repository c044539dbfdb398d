package inspect

import (
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Matrix is what a policy says of each tool for each role, in a session with no history.
type Matrix struct {
	rules.Cast
	Revision string `json:"revision"`
	// Cells are by tool, then by role. One with no effect is a tool that is offered.
	Cells [][]Item `json:"cells"`
}

// MatrixOf asks a policy about a request that offers every tool, and about a bare call to each.
func MatrixOf(ctx context.Context, policy *rules.Policy, offered []string) (Matrix, error) {
	cast, err := policy.Cast(ctx, offered)
	if err != nil {
		return Matrix{}, err
	}
	ask := func(event map[string]any, tool string) ([]Item, error) {
		verdict, err := policy.Eval(ctx, ast.MustInterfaceToValue(event).(ast.Object), nil)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(verdictItems(verdict, tool), func(item Item) bool { return item.Effect != effectRemove && !item.IsGate() }), nil
	}
	matrix := Matrix{Cast: cast, Revision: policy.Revision, Cells: make([][]Item, len(cast.Tools))}
	for _, role := range cast.Roles {
		removals, err := ask(map[string]any{"type": string(engine.Request), "session": "matrix", "agent": role, "tools": cast.Tools}, "")
		for i := 0; err == nil && i < len(cast.Tools); i++ {
			tool := cast.Tools[i]
			items := slices.DeleteFunc(slices.Clone(removals), func(item Item) bool { return item.Subject != tool })
			if len(items) == 0 {
				items, err = ask(map[string]any{"type": string(engine.ToolCall), "session": "matrix", "agent": role, "tool": tool}, tool)
			}
			matrix.Cells[i] = append(matrix.Cells[i], append(items, Item{})[0])
		}
		if err != nil {
			return Matrix{}, err
		}
	}
	return matrix, nil
}
