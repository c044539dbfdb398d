package toolargs

import (
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type list = []string

func parseLine(line string) Views {
	args, _ := json.Marshal(map[string]string{"command": line}, jsontext.AllowInvalidUTF8(true))
	return Parse(args, "/w")
}

func TestShellLines(t *testing.T) {
	for line, want := range map[string]Views{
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
		"command -v bash":                 {Commands: list{"command -v bash"}},
		"bash -i":                         {Commands: list{"bash -i"}, Unparsed: true},
		"a | sudo sh -s -- b":             {Commands: list{"a", "sudo sh -s -- b", "sh -s -- b"}, Unparsed: true},
		"a | sh b.sh; zsh --version":      {Commands: list{"a", "sh b.sh", "zsh --version"}},
		"sh -c sh <<<'git push'":          {Commands: list{"sh -c sh", "sh"}, Unparsed: true},
		"echo 'open":                      {Commands: list{"echo 'open"}, Unparsed: true},
		"cd s && apply_patch <<'E'\n*** Begin Patch\n*** Add File: .env\n*** End Patch\nE": {
			Commands: list{"cd s", "apply_patch"}, Paths: list{"/w/s/.env"},
		},
	} {
		if got := parseLine(line); !reflect.DeepEqual(got, want) {
			t.Errorf("%q:\n got %#v\nwant %#v", line, got, want)
		}
	}
}

func TestArguments(t *testing.T) {
	for args, want := range map[string]Views{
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
		if got := Parse([]byte(args), "/w"); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %#v\nwant %#v", args, got, want)
		}
	}
}

// Unbounded, these take quadratic or exponential work, and the test would not end.
func TestHostileSizesAreGivenUpOn(t *testing.T) {
	for name, line := range map[string]string{
		"long":          strings.Repeat("a ", maxLineBytes),
		"openers":       strings.Repeat("$(", 100_000),
		"substitutions": strings.Repeat("a $(", 5000) + "b" + strings.Repeat(")", 5000),
		"wrappers":      strings.Repeat("sudo ", 20_000) + "a",
		"folders":       strings.Repeat("cd aaaaaaaaaaaaaaaaaaaa;", 40_000),
		"paths":         "cd " + strings.Repeat("a", 500_000) + strings.Repeat(";a>b", 20_000),
		"doubling":      strings.Repeat(`eval "$(`, 15) + strings.Repeat("a", 500_000) + strings.Repeat(`)"`, 15),
	} {
		views, size := parseLine(line), 0
		for _, text := range slices.Concat(views.Commands, views.Paths) {
			size += len(text)
		}
		if !views.Unparsed || size > 2*maxWork {
			t.Errorf("%s: unparsed is %v, with %d bytes of views", name, views.Unparsed, size)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"cd x && git push >y", "sh <<E\n$(a `b`)\nE", `bash -c "eval $'\x41'" >&2`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, name := range slices.Concat(parseLine(line).Paths, Parse([]byte(line), "/w").Paths) {
			if name != path.Clean(name) {
				t.Errorf("%q is not clean", name)
			}
		}
	})
}
