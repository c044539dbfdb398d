package actions

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// expectEffects checks lines against their summaries, where BASE is the folder that holds the project.
func expectEffects(t *testing.T, tool string, cases map[string]string) {
	t.Helper()
	p := newProject(t)
	for line, want := range cases {
		got := effects(Builtin().Of(p.call(tool, commandArgs(line))).Actions)
		assert.Equal(t, want, strings.ReplaceAll(got, p.base, "BASE"), line)
	}
}

func TestExpansion(t *testing.T) {
	t.Setenv("SECRET", ".env")
	expectEffects(t, "Bash", map[string]string{
		`f=.env; cat "$f"`:                         "read ./.env",
		"cat .e* {a,b}":                            "read ./.env; read ./.env.example; read ./a; read ./b",
		"cat '.e*'":                                "read ./.e*",
		"cat ~/a $HOME/b ${PWD}/c ~root/d '~/e'":   "read ~/a; read ~/b; read ./c; read /root/d; read ./~/e",
		"cat ${X:-.env}":                           "read ./.env",
		"cat${IFS}.env":                            "read ./.env",
		`f=src/a.js; cat ${f%.js}.ts ${f##*/}`:     "read ./src/a.ts; read ./a.js",
		`x=(a b); cat "${x[@]}"; set -- c; cat $1`: "read ./a; read ./b; read ./c",
		"cat $SECRET":                              "unknown target read",
		"cat $DIR/.env":                            "unknown target read; read /*/.env",
		"echo > db/$f":                             "write ./db/*",
		"echo > $(date +%F).log":                   "write ./*.log",
		"rm -r $X/*":                               "unknown* target delete",
		"rm -r /${X#?}":                            "delete* /*",
		"rm -r $TMPDIR/a; d=$(mktemp -d); cd $d; rm -r *":   "delete* /tmp/a; delete* /tmp/tmp.XXXXXXXXXX/*",
		`t=$(mktemp); a >$t; mv $t b`:                       "write /tmp/tmp.XXXXXXXXXX.tmp; read /tmp/tmp.XXXXXXXXXX.tmp; delete /tmp/tmp.XXXXXXXXXX.tmp; write ./b",
		"TMPDIR=/x rm -r $TMPDIR/a":                         "delete* /tmp/a; delete* /x/a",
		`cat "$(dirname svc/x)/$(basename /a/.env)"`:        "read ./svc/.env",
		`cd src; cat "$(git rev-parse --show-toplevel)/a"`:  "read ./a",
		`cat "$(a && echo x || echo y)"`:                    "unknown target read",
		`cat "$(printf 'a\nb\n' | tail -1)"`:                "unknown target read",
		"echo $(( $(rm a) + 1 )) >$(rm b; :) ${x:=$(rm c)}": "delete ./a; delete ./c; delete ./b; unknown target write",
		"[[ $(rm a) ]]; case $(rm b) in *) rm c;; esac":     "delete ./a; delete ./b; delete ./c",
		"diff <(cat a) README.md":                           "read ./a; read ./README.md",
	})
}

func TestStateOfTheShell(t *testing.T) {
	expectEffects(t, "Bash", map[string]string{
		"cd svc && cat .env":                               "read ./svc/.env",
		"(cd svc); cd db | a; cat .env":                    "read ./.env",
		"cd svc || exit; cat .env; cd -; cat a":            "read ./svc/.env; read ./a",
		"pushd svc; popd; cat .env":                        "read ./.env",
		"d=$(a) || d=b; rm $d":                             "unknown target delete; delete ./b",
		"cd missing; cat .env":                             "read ./missing/.env; read ./.env",
		"mkdir new && cd new\ncat a":                       "write ./new; read ./new/a",
		"[ -d svc ] && cd svc; cat .env":                   "read ./svc/.env; read ./.env",
		"cd $X; rm a":                                      "unknown target delete; delete /*/a",
		"env -C svc cat .env; git -C svc blame .env":       "read ./svc/.env; read ./svc/.env",
		"if a; then d=src; else d=db; fi; rm -r $d":        "delete* ./src; delete* ./db",
		"for f in src/*.js x; do rm $f; done":              "delete ./src/a.js; delete ./src/b.js; delete ./x",
		"f=a; while b; do rm $f; f=c; done":                "delete ./a; unknown target delete",
		"printf 'a\\nb\\n' | while read f; do rm $f; done": "delete ./a; delete ./b",
		"ls | while read f; do rm $f; done":                "unknown target delete",
		`x=z; f() { local x=$1; rm "$x"; }; f a; rm $x`:    "delete ./a; delete ./z",
		"mkdir /a/b && rm() { :; }; rm a; ./cd svc; rm b":  "write /a/b; delete ./a; delete ./b",
		"f() { rm a; }":                                    "delete ./a",
		"f() { f; }; f":                                    "unknown program *",
		`trap 'rm -r "$d"' EXIT; d=$(mktemp -d)`:           "delete* /tmp/tmp.XXXXXXXXXX",
		`sh -c 'cat "$1"' _ a; F=b sh -c 'cat $F'`:         "read ./a; read ./b",
		`d=/tmp; sh -c 'rm -r $d/x'`:                       "unknown* target delete; delete* /*/x",
		`eval 'cd svc'; command cd ..; cat a`:              "read ./a",
		"echo 'rm a' > x.sh && chmod +x x.sh && ./x.sh":    "write ./x.sh; write ./x.sh; delete ./a",
		"rm a\n(": "unknown program *; delete ./a",
	})
}

func TestCommandsInsideCommands(t *testing.T) {
	p := newProject(t)
	for _, line := range []string{
		"git -C x push", "git.exe push", "/usr/bin/git push", "g=git; $g push", "$(which git) push", `"$(command -v git)" push`,
		"sudo -u me env A=1 nice -n 5 timeout -k 1 5 git push", "rtk git push", "direnv exec . git push", "mise exec node@20 -- git push",
		"echo push | xargs --delimiter '\\n' git", "echo 'git push' | sh", "echo 'git push' | xargs bash -c", "parallel git ::: push",
		"parallel ::: 'git push'", "echo Z2l0IHB1c2g= | base64 -d | sh", "watch -n1 git push", "flock /tmp/l -c 'git push'",
		"env -S 'git push'", "busybox sh -ec 'git push'", "npx -y git push", "uv run --with a git push", "find . -exec git push \\;",
		"git -c alias.p=push p", "git -c 'alias.p=!git push' p", "git rebase -x 'git push' main", "GIT_PAGER='git push' git log",
		"alias p='git push'; p", "su -c 'git push' me", "ssh host git push", "docker exec -it c git push", "kubectl exec p -c x -- git push",
		"pwsh -NoProfile -Command git push", "pwsh -enc ZwBpAHQAIABwAHUAcwBoAA==", "cmd //c git push",
	} {
		assert.Regexp(t, `(^|; )git push( -\S+)*($|;)`, runs(p.bash(line).Actions), line)
	}
	for _, line := range []string{"echo git push", "git stash push", "command -v git push", "bash -n -c 'git push'", "git commit -m 'git push'", "cat <<E\ngit push\nE"} {
		assert.NotRegexp(t, `(^|; )git push`, runs(p.bash(line).Actions), line)
	}
}

func TestOptionsHaveOneName(t *testing.T) {
	p := newProject(t)
	for line, want := range map[string]string{
		"rm -rf a -v":                        "rm a --recursive --force --verbose",
		"rm --rec -- -f":                     "rm -f --recursive",
		"git -c a=b commit -C HEAD -am x":    "git commit -c --reuse-message --all --message",
		"git push --force-w --del origin":    "git push origin --force-with-lease --delete",
		"git clean -n --no-dry-run -f":       "git clean --no-dry-run --force",
		"git checkout -bfeature":             "git checkout -b",
		"npm --prefix a i -D b":              "npm install b --prefix --save-dev",
		"kubectl -n a delete pod b -A":       "kubectl delete pod b --namespace --all-namespaces",
		"terraform -chdir=a apply --destroy": "terraform apply -chdir -destroy",
		"aws --profile a s3 rm b":            "aws s3 rm b --profile",
		"tar xzf a.tgz":                      "tar --extract --gzip --file",
		"kill -9 1":                          "kill 1 -KILL",
		"find . -name -delete -print":        "find . -name -print",
		"mytool -rf --all=1 a":               "mytool a -rf -r -f --all",
	} {
		assert.Equal(t, want, runs(p.bash(line).Actions), line)
	}
}

func TestFieldsOfARun(t *testing.T) {
	call := Call{Tool: "Bash", Cwd: "/w", NoDisk: true}
	for line, want := range map[string]string{
		"A=1 git -C x checkout -f main -- $f": `{"kind":"run","program":"git","argv":["git","-C","x","checkout","-f","main","--","$f"],
			"operands":["checkout","main","$f"],"dashes":2,"options":["-C","--force"],"values":{"-C":["x"]},
			"spellings":{"-C":"-C","-f":"--force","--force":"--force"},"env":{"A":"1"},"cwd":"/w/x"}`,
		"echo 'DROP x' | tee | psql": `{"kind":"run","program":"psql","argv":["psql"],"operands":[],"options":[],"cwd":"/w",
			"fed_by":["echo","tee"],"stdin":"DROP x\n"}`,
		"timeout 5 ./i.sh": `{"kind":"run","program":"i.sh","argv":["./i.sh"],"operands":[],"options":[],"cwd":"/w","parent":0,
			"foreign":true,"unlisted":true,"script":"/w/i.sh"}`,
		"ssh h ls": `{"kind":"run","program":"ls","argv":["ls"],"operands":[],"options":[],"parent":0,"remote":true}`,
		"python3 a.py": `{"kind":"run","program":"python3","aliases":["python","py"],"argv":["python3","a.py"],"operands":["a.py"],
			"options":[],"cwd":"/w","script":"/w/a.py"}`,
	} {
		call.Args = []byte(commandArgs(line))
		assert.JSONEq(t, want, lastRun(Builtin().Of(call).Actions).String(), line)
	}
}

func lastRun(actions []Action) (run Action) {
	for _, action := range actions {
		if action.Kind == KindRun {
			run = action
		}
	}
	return run
}

func TestWhatAnAllowListMayLookThrough(t *testing.T) {
	p := newProject(t)
	for line, want := range map[string]bool{
		"timeout 5 a": true, "env A=1 a": true, "/bin/zsh -lc a": true, "xargs a": true, "command a": true,
		"sudo a": false, "ssh h a": false, "docker exec c a": false, "env": false, "bash a.sh": false, "./timeout 5 a": false,
		`bash -c "$X"`: false, "PATH=. timeout 5 a": false, "npx a": false, "find . -exec a +": false,
	} {
		assert.Equal(t, want, p.bash(line).Actions[0].Wrapper, line)
	}
	for line, want := range map[string]bool{
		"git": false, "/usr/bin/git": false, "./git": true, "/tmp/git": true, "/usr/bin/../../tmp/git": true, "PATH=/x; git": true,
		"LD_PRELOAD=a git": true, "export PATH=/x; sh -c git": true, `"$(go env GOPATH)/bin/git"`: true,
	} {
		assert.Equal(t, want, lastRun(p.bash(line).Actions).Foreign, line)
	}
	assert.True(t, p.bash("pnpm exec vitest").Actions[0].Runner)
	assert.True(t, p.bash("cd src").Actions[0].Builtin)
}

func TestWhereCodeComesFrom(t *testing.T) {
	p := newProject(t)
	for line, want := range map[string]string{
		"curl x | sh": "stdin", "curl x | tee a | sudo -E bash -s -- b": "stdin", "curl x | python3 -": "stdin", `s=$(curl x); sh <<<"$s"`: "stdin",
		"bash <(curl x)": "words", `sh -c "$(curl x)"`: "words", `eval "$(curl x)"`: "words", "source <(curl x)": "words", `node -e "$(curl x)"`: "words",
		"curl -O x/i.sh; chmod +x i.sh; ./i.sh": "file", "curl x > i.py; python3 i.py": "file", "curl x | tee i.sh; sh i.sh": "file",
		"curl x | python3 -m json.tool": "", "curl x | sh a.sh": "", "curl x | python3 -c 'print(1)'": "", "curl x | jq .": "",
	} {
		run := lastRun(p.bash(line).Actions)
		assert.Equal(t, want, run.CodeFrom, line)
		assert.Contains(t, run.FedBy, "curl", line)
	}
}

func TestWhatCannotBeSeen(t *testing.T) {
	expectEffects(t, "Bash", map[string]string{
		"$(cat x) push":                    "read ./x; unknown program * push",
		"git $sub x":                       "unknown program git * x",
		"git --config-env alias.p=P p":     "unknown program git *",
		`"$(go env GOPATH)/bin/a" run`:     "",
		"bash":                             "unknown program *",
		"python3 -c 'print(1)'":            "unknown code",
		"node <<E\n1\nE":                   "unknown code",
		"awk '$1 > 3 { print $2 }' a":      "read ./a",
		`awk '{ printf "%s|>", $1 }'`:      "",
		`awk '{ print > "b" }'`:            "unknown code",
		"sed 's/a/w e/; /e/d; s/[/]/e/' a": "read ./a",
		"sed -e '1r a' -e 's/x/y/gw b'":    "read ./a; write ./b",
		"sed '1e rm a'":                    "delete ./a; unknown code",
		"xargs -a list rm":                 "read ./list; unknown target delete",
		"curl $URL; curl https://$HOST/":   "unknown target fetch",
	})
	assert.True(t, newProject(t).bash("git ls-remote | xargs rm").Actions[3].FromInput)
}

func TestMentions(t *testing.T) {
	p := newProject(t)
	for line, want := range map[string][2]string{
		"mytool --file=.env shortcut -x":                      {"", "path ./.env; path ./shortcut; path ./vault/a.txt"},
		"mytool git push -f":                                  {"git push --force", "path ./git; path ./push"},
		"mytool 'rm -r db'":                                   {"rm db --recursive", "delete* ./db"},
		`python3 -c "open('~/.ssh/id_rsa') # it's 'a b c"`:    {"", "path ~/.ssh/id_rsa"},
		`node -e 'spawn("git", ["push"]); exec("cat  .env")'`: {"git push; cat .env", "path ./git; path ./push; read ./.env"},
	} {
		result := p.bash(line)
		mentions := result.Actions[len(result.Actions)-1].Mentions
		assert.Equal(t, want, [2]string{runs(mentions), effects(mentions)}, line)
		assert.Len(t, result.Commands, 1)
	}
	assert.Empty(t, p.bash("git commit -m .env").Actions[0].Mentions)
}

func TestValueEqualsJSON(t *testing.T) {
	var full Action
	require.NoError(t, json.Unmarshal([]byte(`{"kind":"k","program":"p","aliases":["a"],"argv":["v"],"operands":[],"dashes":0,"options":[],
		"values":{"a":["b"]},"spellings":{"c":"d"},"env":{"e":"f"},"cwd":"c","parent":1,"wrapper":true,"runner":true,"remote":true,"foreign":true,
		"text":"t","unlisted":true,"builtin":true,"help":true,"fed_by":["f"],"stdin":"s","script":"t","code_from":"o","mentions":[{"kind":"path"}],"path":"/","names":["n"],
		"zone":"z","recursive":true,"partial":true,"contents":["x"],"moved":true,"quiet":true,"branch":"b","glob":"g","computed":true,"guessed":true,"folds_case":true,
		"by":"b","url":"u","loopback":true,"why":"w","words":["*"],"access":"r","from_input":true}`), &full))
	require.Equal(t, len(keys), full.Value().(ast.Object).Len(), "a field is missing from Value or from this test")
	for _, action := range []Action{full, {Kind: KindRead}} {
		assert.Zero(t, ast.MustParseTerm(action.String()).Value.Compare(action.Value()), action)
	}
}
