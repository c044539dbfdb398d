package actions

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// anyPath is the key in a tool's row for every argument whose name looks like a path's.
const anyPath = "*"

// argument is one string, or one array of strings, among a tool's arguments.
type argument struct {
	// key is its name, with dots between the names of nested ones. name is the last of them.
	key, name string
	values    []string
	array     bool
	role      table.Role
	guessed   bool
}

// tool follows a call by its tool's row, or else by the names of its arguments.
func (a *analysis) tool(call Call) {
	name := strings.TrimPrefix(strings.ToLower(call.Tool), "functions.")
	row, at := a.table.Tools[name], site{cwd: a.disk.Cwd}
	parsed := gjson.ParseBytes(call.Args)
	if parsed.Type == gjson.String {
		if text := parsed.Str; strings.HasPrefix(strings.TrimSpace(text), "{") {
			parsed = gjson.Parse(text) // OpenAI's API gives the object inside a string
		} else {
			a.patch(text, at)
		}
	}
	if !parsed.IsObject() {
		return
	}
	arguments := a.flatten(nil, parsed, "", "", 0)
	sc := scope{}
	if row == nil {
		a.guessRoles(arguments, call.Tool)
		row = &table.Tool{}
	} else {
		a.rowRoles(arguments, row)
	}
	if row.Dialect != "posix" {
		sc.dialect = row.Dialect
	}
	if a.disk.Windows && slices.Contains(row.WindowsShell, call.Host) {
		sc.dialect = powerShell
	}
	for _, arg := range arguments {
		if arg.role.Has(table.Cd) && !arg.array && arg.values[0] != "" {
			at.cwd = a.locate(a.tilde(arg.values[0]), site{cwd: a.disk.Cwd})
		}
	}
	if row.Default != "" && !slices.ContainsFunc(arguments, func(arg argument) bool { return arg.role.Has(table.Access) && arg.values[0] != "" }) {
		arguments = append(arguments, argument{values: []string{row.Default}, role: row.Arguments[anyPath]})
	}
	for _, arg := range arguments {
		at.guessed = arg.guessed
		a.argument(arg, at, sc)
		for _, filter := range arguments {
			if arg.role.Has(table.Tree) && filter.role.Has(table.Filter) {
				a.picked(a.joined(a.tilde(arg.values[0]), at), filter.values[0], at)
			}
			if !arg.role.Has(table.Tree) || !a.spend(8) {
				break
			}
		}
	}
}

func (a *analysis) flatten(list []argument, value gjson.Result, key, name string, depth int) []argument {
	switch {
	case value.Type == gjson.String:
		return append(list, argument{key: key, name: name, values: []string{value.Str}})
	case value.Type != gjson.JSON:
		return list
	case depth > 2*maxDepth || depth > 4 && !a.spend(len(value.Raw)/4):
		a.unknown(Action{Why: WhyTarget, Access: KindWrite})
		return list
	}
	var items []string
	array := value.IsArray()
	value.ForEach(func(field, item gjson.Result) bool {
		switch {
		case array && item.Type == gjson.String:
			items = append(items, item.Str)
		case array:
			list = a.flatten(list, item, key, name, depth+1)
		case key == "":
			list = a.flatten(list, item, field.Str, field.Str, depth+1)
		default:
			list = a.flatten(list, item, key[:min(len(key), 128)]+"."+field.Str, field.Str, depth+1)
		}
		return true
	})
	if items != nil {
		list = append(list, argument{key: key, name: name, values: items, array: true})
	}
	return list
}

func (a *analysis) rowRoles(arguments []argument, row *table.Tool) {
	roles := row.Arguments
	for _, arg := range arguments {
		if len(row.When) > 0 && len(arg.values[0]) < 64 {
			if other, ok := row.When[arg.key+"="+arg.values[0]]; ok {
				roles = other
			}
		}
	}
	for i := range arguments {
		arg := &arguments[i]
		if arg.role = roles[arg.key]; arg.role == 0 && roles[anyPath] != 0 && a.table.Guesses.Paths.MatchString(snakeCase(arg.name)) {
			arg.role = roles[anyPath] | table.Text
		}
	}
}

func (a *analysis) guessRoles(arguments []argument, tool string) {
	guesses := &a.table.Guesses
	// Only the tool's own name says what it does, and not its server's.
	if parts := strings.SplitN(tool, "__", 3); len(parts) == 3 {
		tool = parts[2]
	}
	tool = snakeCase(tool)
	access := table.Write
	if guesses.Reads.MatchString(tool) && !guesses.Writes.MatchString(tool) {
		access = table.Read
	}
	roles := map[string]table.Role{}
	for i := range arguments {
		arg := &arguments[i]
		role, seen := roles[arg.name]
		if !seen {
			switch name := snakeCase(arg.name); {
			case guesses.Folders.MatchString(name):
				role = table.Cd
			case guesses.Commands.MatchString(name):
				role = table.Shell
			case guesses.Patches.MatchString(name):
				role = table.Patch
			case guesses.URLs.MatchString(name):
				role = table.Fetch
			case guesses.Paths.MatchString(name):
				role = access | table.Text
			case guesses.MaybePaths.MatchString(name):
				role = access | table.Exists
			}
			roles[arg.name] = role
		}
		if _, local := filePath(arg.values[0]); role == table.Fetch && local {
			role = access
		} else if role == table.Fetch && !guesses.Fetches.MatchString(tool) || role == table.Cd && arg.key != arg.name {
			role = 0
		} else if value := arg.values[0]; role.Has(table.Exists) && !strings.ContainsAny(value, `/\`) && a.kindOf(a.disk.Join(a.disk.Cwd, value)) == disk.Missing {
			role = 0
		}
		arg.role, arg.guessed = role, role.Has(table.Access|table.Fetch)
	}
}

func (a *analysis) argument(arg argument, at site, sc scope) {
	if arg.role.Has(table.Shell) && arg.array {
		a.viewWords(wordsOf(arg.values...), sc)
		a.run(wordsOf(arg.values...), state{cwd: at.cwd}, sc)
		return
	}
	for _, value := range arg.values {
		local, isFile := filePath(value)
		switch {
		case arg.role.Has(table.Patch), arg.role.Has(table.Shell) && isPatch(value):
			a.patch(value, at)
		case arg.role.Has(table.Shell):
			// Keys such as Ctrl-C, which are typed into a running command, are no line.
			a.line(strings.TrimFunc(value, func(r rune) bool { return r < ' ' && r != '\n' }), state{cwd: at.cwd}, sc)
		case arg.role.Has(table.Code):
			a.unknown(Action{Why: WhyCode, Mentions: a.mentionedInCode(value, at, false)})
		case arg.role.Has(table.Fetch) && !isFile:
			// With "remote", the argument may also hold something that is no URL, such as a search result's id.
			if !arg.role.Has(table.Remote) || strings.Contains(value, "://") {
				a.fetch(value, at)
			}
		case !isFile && strings.Contains(upTo(value, "/")+"/", ":/") && strings.Contains(value, "://"), arg.guessed && strings.Contains(value, "\n"):
		case arg.role.Has(table.Access | table.Fetch), arg.role.Has(table.Text) && a.table.Guesses.Paths.MatchString(snakeCase(arg.name)):
			name, role := cmp.Or(local, value), arg.role
			if role.Has(table.Fetch) {
				role = table.Read
			}
			a.work += fileCost + 8*len(at.cwd) // the cost is linear, so no list is too long
			if arg.key != "" {
				a.viewPath(at.cwd, name)
			}
			a.file(word{text: a.tilde(name)}, role, at)
		}
	}
}

// snakeCase turns filePath, FilePath and file-path into file_path.
func snakeCase(name string) string {
	name = name[max(0, len(name)-128):]
	var out strings.Builder
	previous := '_'
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			out.WriteByte('_')
		}
		if previous = r; r == '-' || r == '.' || r == ' ' {
			r = '_'
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
