package inspect

import (
	"context"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/audit/explain"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/rules"
)

// Matrix is what a policy says of each tool for each role, in a session with no history.
type Matrix struct {
	explain.Subjects
	Revision string `json:"revision"`
	// Cells are by tool, then by role. One with no effect is a tool that is offered.
	Cells [][]effects.Item `json:"cells"`
}

// MatrixOf asks a policy about a request that offers every tool, and about a bare call to each.
func MatrixOf(ctx context.Context, policy *rules.Policy, offered []string) (Matrix, error) {
	subjects, err := explain.SubjectsOf(ctx, policy, offered)
	if err != nil {
		return Matrix{}, err
	}
	ask := func(event map[string]any, tool string) ([]effects.Item, error) {
		verdict, err := policy.Eval(ctx, ast.MustInterfaceToValue(event).(ast.Object), nil)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(verdictItems(verdict, tool), func(item effects.Item) bool { return item.Effect != effects.Remove && !IsGate(item) }), nil
	}
	matrix := Matrix{Subjects: subjects, Revision: policy.Revision, Cells: make([][]effects.Item, len(subjects.Tools))}
	for _, role := range subjects.Roles {
		removals, err := ask(map[string]any{"type": string(engine.Request), "session": "matrix", "agent": role, "tools": subjects.Tools}, "")
		for i := 0; err == nil && i < len(subjects.Tools); i++ {
			tool := subjects.Tools[i]
			items := slices.DeleteFunc(slices.Clone(removals), func(item effects.Item) bool { return item.Subject != tool })
			if len(items) == 0 {
				items, err = ask(map[string]any{"type": string(engine.ToolCall), "session": "matrix", "agent": role, "tool": tool}, tool)
			}
			matrix.Cells[i] = append(matrix.Cells[i], append(items, effects.Item{})[0])
		}
		if err != nil {
			return Matrix{}, err
		}
	}
	return matrix, nil
}
