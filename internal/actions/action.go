package actions

import "encoding/json"

// The kinds of action. KindPath appears only among mentions.
const (
	KindRun     = "run"
	KindRead    = "read"
	KindWrite   = "write"
	KindDelete  = "delete"
	KindFetch   = "fetch"
	KindUnknown = "unknown"
	KindPath    = "path"
)

// What an unknown action could not tell.
const (
	WhyProgram = "program"
	WhyTarget  = "target"
	WhyCode    = "code"
)

// Action is one thing that a call does. Its kind says which fields it has; docs/actions.md describes them.
type Action struct {
	Kind string `json:"kind"`

	Program string   `json:"program,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	Argv    []string `json:"argv,omitzero"`
	// Text is the command as it is written, if that is not its words with spaces between them.
	Text      string              `json:"text,omitempty"`
	Operands  []string            `json:"operands,omitzero"`
	Dashes    *int                `json:"dashes,omitempty"`
	Options   []string            `json:"options,omitzero"`
	Values    map[string][]string `json:"values,omitempty"`
	Spellings map[string]string   `json:"spellings,omitempty"`
	Env       map[string]string   `json:"env,omitempty"`
	Cwd       string              `json:"cwd,omitempty"`
	// Parent is the index, among the call's actions, of the run that starts this one.
	Parent  *int `json:"parent,omitempty"`
	Wrapper bool `json:"wrapper,omitempty"`
	// Runner marks a run such as "pnpm exec vitest", whose words are those of the one command that it starts.
	// A pattern that allows it has allowed that command, whose Parent points here.
	Runner   bool     `json:"runner,omitempty"`
	Remote   bool     `json:"remote,omitempty"`
	Foreign  bool     `json:"foreign,omitempty"`
	Builtin  bool     `json:"builtin,omitempty"`
	Unlisted bool     `json:"unlisted,omitempty"`
	Help     bool     `json:"help,omitempty"`
	FedBy    []string `json:"fed_by,omitempty"`
	Stdin    string   `json:"stdin,omitempty"`
	Script   string   `json:"script,omitempty"`
	CodeFrom string   `json:"code_from,omitempty"`
	Branch   string   `json:"branch,omitempty"`
	Mentions []Action `json:"mentions,omitempty"`

	Path      string   `json:"path,omitempty"`
	Names     []string `json:"names,omitempty"`
	Zone      string   `json:"zone,omitempty"`
	Recursive bool     `json:"recursive,omitempty"`
	Partial   bool     `json:"partial,omitempty"`
	Contents  []string `json:"contents,omitempty"`
	Moved     bool     `json:"moved,omitempty"`
	// Quiet says that what is read is loaded, counted or edited, and not printed.
	Quiet bool `json:"quiet,omitempty"`
	// Glob is the word, as written, whose expansion gave the path.
	Glob string `json:"glob,omitempty"`
	// Computed says that a "*" in the path or URL stands for a part that the call does not show.
	Computed  bool   `json:"computed,omitempty"`
	Guessed   bool   `json:"guessed,omitempty"`
	FoldsCase bool   `json:"folds_case,omitempty"`
	By        string `json:"by,omitempty"`

	URL      string `json:"url,omitempty"`
	Loopback bool   `json:"loopback,omitempty"`

	Why       string   `json:"why,omitempty"`
	Words     []string `json:"words,omitempty"`
	Access    string   `json:"access,omitempty"`
	FromInput bool     `json:"from_input,omitempty"`
}

// String returns the action as JSON.
func (a Action) String() string {
	text, _ := json.Marshal(a) // it holds only strings, numbers and booleans
	return string(text)
}
