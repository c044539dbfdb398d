package actions

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

type list = []string

func views(tool, args string) Result {
	result := Builtin().Of(Call{Tool: tool, Args: []byte(args), Cwd: "/w", NoDisk: true})
	result.Actions = nil
	return result
}

func TestViewsOfShellLines(t *testing.T) {
	for line, want := range map[string]Result{
		"  ":                              {},
		"cd x && git push":                {Commands: list{"cd x", "git push"}},
		"a | b; c || d &":                 {Commands: list{"a", "b", "c", "d"}},
		`echo "$(git push)"`:              {Commands: list{"echo $(git push)", "git push"}},
		"echo `git push`":                 {Commands: list{"echo `git push`", "git push"}},
		"X=$(git push) diff <(a)":         {Commands: list{"diff <(a)", "git push", "a"}},
		`g\it 'pu'"sh" $'\x2df'`:          {Commands: list{"git push -f"}},
		`echo 'a; git push' "\$b\n"`:      {Commands: list{`echo a; git push $b\n`}},
		"if a; then f() { b; }; fi":       {Commands: list{"a", "b"}},
		"./bin/git push":                  {Commands: list{"./bin/git push", "git push"}},
		"sudo -u me env A=1 git push":     {Commands: list{"sudo -u me env A=1 git push", "env A=1 git push", "git push"}},
		"timeout -k 1 5s git push":        {Commands: list{"timeout -k 1 5s git push", "git push"}},
		"/bin/bash -lc 'a; b'":            {Commands: list{"/bin/bash -lc a; b", "bash -lc a; b", "a", "b"}},
		"sh -c -o pipefail -- 'git push'": {Commands: list{"sh -c -o pipefail -- git push", "git push"}},
		`find -exec a {} + -ok b \; -ls`:  {Commands: list{"find -exec a {} + -ok b ; -ls", "a {}", "b"}},
		"watch -n 1 'a | b'":              {Commands: list{"watch -n 1 a | b", "a", "b"}},
		"eval 'git push'":                 {Commands: list{"eval git push", "git push"}},
		"sudo sh <<E\ngit push\nE":        {Commands: list{"sudo sh", "sh", "git push"}},
		"bash <<<'git push'":              {Commands: list{"bash", "git push"}},
		"cat <<E\ngit push $(a)\nE":       {Commands: list{"cat", "a"}},
		"cat <<'E'\n$(a)\nE":              {Commands: list{"cat"}},
		"a >x 2>>../y <z 2>&1 >&- >&v":    {Commands: list{"a"}, Paths: list{"/w/x", "/y", "/w/v"}},
		"(cd s; a >x); a >x":              {Commands: list{"cd s", "a"}, Paths: list{"/w/s/x", "/w/x"}},
		"export A=1; rm ~/{a,b} $A >~/c":  {Commands: list{"export A=1", "rm ~/{a,b} $A"}, Paths: list{"~/c"}},
		"command -v bash":                 {Commands: list{"command -v bash"}},
		"bash -i":                         {Commands: list{"bash -i"}, Unparsed: true},
		"a | sudo sh -s -- b":             {Commands: list{"a", "sudo sh -s -- b", "sh -s -- b"}, Unparsed: true},
		"a | sh b.sh; zsh --version":      {Commands: list{"a", "sh b.sh", "zsh --version"}},
		"sh -c sh <<<'git push'":          {Commands: list{"sh -c sh", "sh", "git push"}},
		"echo 'open":                      {Commands: list{"echo 'open"}, Unparsed: true},
		"cd s && apply_patch <<'E'\n*** Begin Patch\n*** Add File: .env\n*** End Patch\nE": {
			Commands: list{"cd s", "apply_patch"}, Paths: list{"/w/s/.env"},
		},
	} {
		assert.Equal(t, want, views("Bash", commandArgs(line)), line)
	}
}

func TestViewsOfPowerShell(t *testing.T) {
	assert.Equal(t, Result{Commands: list{"Test-Path a", `del a\b.txt $x`, "git push"}, Paths: list{"/w/out"}},
		views("PowerShell", commandArgs(`if (Test-Path a) { del 'a\b.txt' $x; git push > out }`)))
}

func TestViewsOfArguments(t *testing.T) {
	for args, want := range map[string]Result{
		``: {}, `null`: {}, `[1]`: {}, `{"command":7,"path":{}}`: {},
		`{"file_path":"a/../.env","paths":["/b//c","~/d"]}`:                            {Paths: list{"/w/.env", "/b/c", "~/d"}},
		`"{\"command\":\"a >x\"}"`:                                                     {Commands: list{"a"}, Paths: list{"/w/x"}},
		`{"path":"C:\\a\\..\\b"}`:                                                      {Paths: list{"C:/b"}},
		`{"cmd":"a >x","workdir":"s"}`:                                                 {Commands: list{"a"}, Paths: list{"/w/s/x"}},
		`{"command":["bash","-c","a"]}`:                                                {Commands: list{"bash -c a", "a"}},
		`{"patch":"--- a/x\t1\n+++ b/y\n"}`:                                            {Paths: list{"/w/x", "/w/y"}},
		`"*** Begin Patch\n*** Delete File: x\n"`:                                      {Paths: list{"/w/x"}},
		`{"command":"*** Begin Patch\r\n*** Update File: x\r\n*** Move to: ../y\r\n"}`: {Paths: list{"/w/x", "/y"}},
	} {
		assert.Equal(t, want, views("any", args), args)
	}
}
