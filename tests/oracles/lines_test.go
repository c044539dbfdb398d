//go:build oracles

package oracles

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// The lines are run for real, so they use only these programs, and only names inside the scratch project.
var (
	subjects = strings.Fields(`cat head tail tac tee sort uniq shuf cut paste nl fold wc od base64 md5sum sha256sum diff cmp comm grep
		rm rmdir unlink shred cp cp cp mv mv ln install mkdir touch truncate chmod gzip gunzip tar tar split sed awk ls stat`)
	gitCommands = strings.Fields("add checkout restore reset clean rm mv stash diff show blame status")

	// These would wait for a person, or for ever.
	blocking = strings.Fields("--follow -F --pid --interactive --patch -i -I --edit")

	projectFiles = []string{"a.txt", "b.txt", ".hidden", "c d.txt", "sub/a.txt", "sub/e.txt", "sub/deep/f.txt", "other/g.txt"}
	names        = []string{
		"a.txt", "a.txt", "b.txt", ".hidden", "'c d.txt'", `c\ d.txt`, "sub/e.txt", "./sub/../b.txt", "sub", "sub/", "other", "deep", "e.txt",
		"new", "sub/new", "link", "linked/g.txt", "old.gz", "pack.tar", "*.txt", "sub/*", ".h*", "[ab].txt", "{a,b}.txt", "*/g.???",
		`"$PWD/a.txt"`, "$f", `"${f%.txt}.bak"`, "${none:-b.txt}", `"$(echo b.txt)"`, "~/a.txt",
	}
	// leading holds what a program needs before its files, to do anything at all.
	leading = map[string][]string{
		"grep": {"line"}, "chmod": {"600", "u+x"}, "truncate": {"-s 1"}, "cut": {"-c1"}, "sed": {"s/l/L/", "-e 1d", "'1w made'", "'$r b.txt'"},
		"awk": {"'{print $1}'", "NF"}, "tar": {"cf made.tar", "-xf pack.tar", "-czf made.tgz -C sub", "--extract --file=pack.tar -C other", "tf pack.tar"},
	}
	wrappers = []string{
		"%s", "%s", "%s", "timeout -k 1 5 %s", "env A=1 %s", "env -C sub %s", "nice -n 1 %s", "command %s", "time %s", "stdbuf -oL %s", "nohup %s",
		"flock lock %s", "echo a.txt | xargs %s", "printf '%%s\\n' b.txt sub/e.txt | xargs -I{} %s {}", "find sub -name '*.txt' -exec %s {} \\;",
		"find other -type f -print0 | xargs -0 %s",
	}
	redirections = []string{"", "", "", " > out", " >> sub/a.txt", " 2> err", " < b.txt", " &> link", " | tee -a b.txt", " <<< text", " >| linked/new"}
	frames       = []string{
		"%s", "%s", "%s", "cd sub && %s", "cd missing; %s", "(cd other); %s", "pushd sub; %s; popd", "[ -d sub ] && cd sub; %s", "false && cd sub; %s",
		"for f in b.txt sub/*.txt; do %s; done", "if [ -e nothing ]; then f=b.txt; else f=.hidden; fi; %s", "run() { local f=$1; %s; }; run sub/e.txt",
		"x=$(%s)", "{ %s; } > group", "echo b.txt | while read f; do %s; done", "case a in a) %s;; esac", "cd linked; %s",
	}
)

type generator struct {
	*rand.Rand
	rows *table.Table
}

func (g generator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

// line returns a command line. Its operands are drawn with no regard to the roles in the table, which are under test.
func (g generator) line() (line string, git bool) {
	name := g.pick(subjects)
	words, row := []string{name}, g.rows.Programs[name]
	if git = g.IntN(8) == 0; git {
		words = []string{"git", g.pick(gitCommands)}
		row = g.rows.Programs["git"].Commands[words[1]]
	} else if leading[name] != nil {
		words = append(words, g.pick(leading[name]))
	}
	for range g.IntN(3) {
		words = append(words, g.option(row)...)
	}
	if g.IntN(10) == 0 {
		words = append(words, "--")
	}
	for range 1 + g.IntN(2) + g.IntN(2) {
		words = append(words, g.pick(names))
	}
	line = fmt.Sprintf(g.pick(wrappers), strings.Join(words, " ")) + g.pick(redirections)
	if quoted := "'" + strings.ReplaceAll(line, "'", `'\''`) + "'"; g.IntN(6) == 0 {
		line = g.pick([]string{"bash -c ", "eval ", "bash <<< "}) + quoted
	}
	return "export f=a.txt; " + fmt.Sprintf(g.pick(frames), line), git
}

// option returns one of a row's options, in one of its spellings and forms.
func (g generator) option(row *table.Row) []string {
	if len(row.Options) == 0 {
		return nil
	}
	spelling := g.pick(slices.Sorted(maps.Keys(row.Options)))
	option := row.Options[spelling]
	if slices.Contains(blocking, option.Name) || option.Role.Has(table.Runs|table.Code|table.Suffix) && !option.Optional {
		return nil
	}
	long := strings.HasPrefix(spelling, "--")
	if long && len(spelling) > 6 && g.IntN(4) == 0 {
		spelling = spelling[:len(spelling)-1]
	}
	value := "1"
	if option.Role != 0 {
		value = g.pick([]string{"b.txt", "other", "made", "link"})
	}
	switch {
	case option.Takes == 0 && !long && g.IntN(3) == 0:
		if more := g.option(row); len(more) > 0 && !strings.HasPrefix(more[0], "--") {
			return append([]string{spelling + more[0][1:]}, more[1:]...)
		}
	case option.Takes > 0 && g.IntN(2) == 0:
		return []string{spelling, value}
	case option.Takes > 0 && long:
		return []string{spelling + "=" + value}
	case option.Takes > 0:
		return []string{spelling + value}
	}
	return []string{spelling}
}
