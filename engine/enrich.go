package engine

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/tmpolicy/tmpolicy/internal/actions"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/policies"
)

var leaveMentionsAlone = sync.OnceValue(func() []string { return policies.Constant[[]string]("hosts", "leave_mentions_alone") })

// enrich returns the fields of the input table that the engine supplies.
func enrich(ev *Event, found placement, programs *actions.Table) (fields [][2]*ast.Term) {
	add := func(name string, value ast.Value) {
		fields = append(fields, ast.Item(ast.InternedTerm(name), ast.NewTerm(value)))
	}
	var does actions.Result
	switch ev.Type {
	case ToolCall:
		does = programs.Of(callOf(ev, found))
	case Prompt:
		// Args holds the files that the host attaches besides those that the text mentions.
		attached := callOf(ev, found)
		attached.Tool = "read"
		if does.Actions = programs.Of(attached).Actions; !slices.Contains(leaveMentionsAlone(), ev.Host) {
			does.Actions = append(programs.Mentions(ev.Text, attached).Actions, does.Actions...)
		}
	}
	if ev.Type == ToolCall || does.Actions != nil {
		add("actions", actions.Value(does.Actions))
	}
	if does.Commands != nil {
		add("commands", ast.MustInterfaceToValue(does.Commands))
	}
	if does.Paths != nil {
		add("paths", ast.MustInterfaceToValue(does.Paths))
	}
	if does.Unparsed {
		add("unparsed", ast.Boolean(true))
	}
	if found.repeated {
		add("repeated", ast.Boolean(true))
	}
	return fields
}

func callOf(ev *Event, found placement) actions.Call {
	call := actions.Call{Tool: ev.Tool, Args: ev.Args, Host: ev.Host, Cwd: found.workspace, Home: ev.Client.Home, NoDisk: ev.Client.Remote}
	if !ev.Client.Remote {
		own, _ := os.UserHomeDir() // without one, "~" is unknown
		call.Home = cmp.Or(call.Home, own)
	}
	// A child starts wherever its parent's shell happens to stand, so its own folder counts only if that is outside the tree's.
	call.Roots = []string{cmp.Or(found.scope.Workspace, found.started, "/")}
	if found.started != "" && !isWithin(call.Roots[0], found.started) {
		call.Roots = append(call.Roots, found.started)
	}
	// A home folder is no project: from there, an allow for "src/*" would cover every checkout in ~/src.
	if project, name := filepath.Split(found.scope.Policy); name == home.PolicyDirName && !isWithin(project, call.Home) {
		call.Roots = append(call.Roots, project)
	}
	return call
}

// isWithin takes paths of any system, since the client may be on another machine.
func isWithin(folder, name string) bool {
	slashed := func(p string) string {
		return strings.TrimSuffix(path.Clean(strings.ReplaceAll(p, `\`, "/")), "/") + "/"
	}
	return strings.HasPrefix(slashed(name), slashed(folder))
}
