package install

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"

	"github.com/tmpolicy/tmpolicy/adapters/dialect"
)

// SharedFile is a file in Claude Code's form, which holds the user's own settings and hooks too:
// {"hooks": {NAME: [{"hooks": [handler]}]}}.
type SharedFile struct {
	Dialect dialect.Dialect
	Hooks   []string
	// Timeouts has the seconds for hooks that the host allows less than TimeoutSeconds.
	Timeouts map[string]int
	// NamesShell says that a handler can name the shell for its command.
	NamesShell bool
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
	Shell   string `json:"shell,omitempty"`
	// OnFailure is "block" on a gate, since these hosts otherwise let a call through when its hook is missing, crashes or is late.
	OnFailure string `json:"onFailure,omitempty"`
}

type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

func (f SharedFile) add(text []byte, client Client) ([]byte, error) {
	wanted := map[string][]group{}
	for _, hook := range f.Hooks {
		h, err := f.handlerFor(client, hook)
		if err != nil {
			return nil, err
		}
		wanted[hook] = []group{{Hooks: []handler{h}}}
	}
	doc, found, err := f.takeOut(text)
	if err != nil {
		return nil, err
	}
	if maps.EqualFunc(found, wanted, sameGroups) {
		return text, nil // wherever the user has moved them
	}
	hooks, err := doc.member(&doc.root, "hooks", &hujson.Object{}, 1)
	if err != nil {
		return nil, err
	}
	for _, hook := range f.Hooks {
		groups, err := doc.member(hooks, hook, &hujson.Array{}, 2)
		if err != nil {
			return nil, err
		}
		if err := doc.push(groups, wanted[hook][0], 3); err != nil {
			return nil, err
		}
	}
	return doc.pack(), nil
}

// handlerFor writes a line for every shell that may get it. A project's file goes to other systems,
// so there the line is bare words, which all shells read alike.
func (f SharedFile) handlerFor(client Client, hook string) (h handler, err error) {
	h = handler{Type: "command", Timeout: cmp.Or(f.Timeouts[hook], TimeoutSeconds)}
	if client.needsPowerShell() {
		if h.Command = client.PowerShellLine(f.Dialect.Name, hook); f.NamesShell {
			h.Shell = "powershell"
		}
	} else if h.Command, err = client.CommandLine(f.Dialect.Name, hook); err != nil {
		return h, err
	}
	if f.Dialect.Gates(hook) {
		// Where the shell is sure to be a POSIX one, status 2 blocks the call in releases from before onFailure too.
		if h.OnFailure = "block"; client.isOnUnix() {
			h.Command += " || exit 2"
		}
	}
	return h, nil
}

func sameGroups(a, b []group) bool {
	return slices.EqualFunc(a, b, func(a, b group) bool { return a.Matcher == b.Matcher && slices.Equal(a.Hooks, b.Hooks) })
}

func (f SharedFile) remove(text []byte) ([]byte, error) {
	doc, found, err := f.takeOut(text)
	switch {
	case err != nil || len(found) == 0:
		return text, err
	case doc.isBlank():
		return nil, nil
	}
	return doc.pack(), nil
}

func (f SharedFile) client(text []byte) (Client, error) {
	_, found, err := f.takeOut(text)
	if len(found) == 0 {
		return nil, err
	}
	first := slices.Min(slices.Collect(maps.Keys(found)))
	return f.clientOf(found[first][0].Hooks[0]), nil
}

func (f SharedFile) clientOf(h handler) Client {
	return ParseClient(h.Command, f.Dialect.Name)
}

// takeOut returns the document without tmpolicy's handlers, or whatever held only them, and those handlers by hook.
func (f SharedFile) takeOut(text []byte) (*document, map[string][]group, error) {
	doc, err := parse(text)
	if err != nil {
		return nil, nil, err
	}
	found := map[string][]group{}
	prune(&doc.root, func(key string, hooks *hujson.Value) bool {
		return key == "hooks" && prune(hooks, func(hook string, groups *hujson.Value) bool {
			return prune(groups, func(_ string, entry *hujson.Value) bool {
				var matcher string
				decode(entry.Find("/matcher"), &matcher)
				return prune(entry.Find("/hooks"), func(_ string, value *hujson.Value) bool {
					var h handler
					if decode(value, &h); f.clientOf(h) == nil {
						return false
					}
					found[hook] = append(found[hook], group{matcher, []handler{h}})
					return true
				})
			})
		})
	})
	return doc, found, nil
}

// decode reads what it can: a value of another shape is the user's, and none of our business.
func decode(value *hujson.Value, into any) {
	if value != nil {
		plain := value.Clone()
		plain.Minimize()
		_ = json.Unmarshal(plain.Pack(), into)
	}
}
