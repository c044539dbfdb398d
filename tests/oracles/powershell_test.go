//go:build oracles

package oracles

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/actions/pwsh"
)

// The scripts are only parsed. In a form, CMD stands for a command, ARG for an argument, OUT for a file and VAL for a value.
var (
	psCommands = []string{
		"Remove-Item ARG ARG", "git push ARG", "gc ARG", "npm.cmd run ARG -- OUT", "& 'C:\\Program Files\\a.exe' ARG", ". .\\a.ps1 ARG", ".\\a.exe ARG",
		"7z x ARG", "& $tool ARG", "cmd /c ARG", "ls ARG > OUT", "ls 2>&1 >> OUT", "ls *> $null", "g`it ARG", "foreach-object ARG", "ifconfig ARG",
		"echo ARG `\n ARG", "C:\\tools\\a ARG",
	}
	psArguments = []string{
		"a", `src\a.txt`, "'a b'", "'it''s'", `"a b"`, `"say ""a"""`, "\"a`tb`$c\"", `a"b c"d`, `"a"b`, "a,b", "'a' , 'b'", "-Recurse", "-r", "--force",
		"--out=a", "-Path:a", "-Force:$false", "$x", "$x.Name", `$env:TEMP\a`, `"$x\a"`, "${a b}", "$x[0]", "(CMD)", "$(CMD)", `"a $(CMD) b"`, "@(CMD)",
		"(CMD).Path", "{ CMD }", "@{ a = CMD; 'b' = VAL }", "@splat", "*.js", "a#b", "a>b", "HEAD~1", "stash@{0}", "https://example.com/a?b=c", "5", "1.5", "a` b",
		"@'\n$(no) 'a'\n'@", "@\"\n$(CMD) \"a\"\n\"@", "“a b”", "–Force", "[a]", "a=b", "~/a", "..", "$", "<# CMD #> a",
	}
	psFiles  = []string{"a", `out\a.txt`, "'a b'", `"$x\a"`, "$(CMD)", "a#b"}
	psValues = []string{
		"1", "'a'", "$x", "(CMD)", "$x -eq (CMD)", "-not (CMD)", "!$x", "'a', (CMD)", "[int]$x + 1", "[IO.File]::ReadAllText((CMD))", "$x.Trim().Split('a')[0]",
		"@(CMD).Count", "1..3", "$x -and\n (CMD)", "[pscustomobject]@{ a = VAL }", `"$(CMD)"`, "$x.Where({ CMD })", "$x ? (CMD) : 2", "$x[(CMD)]", "10MB",
	}
	psForms = []string{
		"CMD", "CMD; CMD", "CMD\nCMD", "CMD\r\nCMD", "CMD | CMD", "CMD |\n CMD", "CMD\n | CMD", "CMD && CMD || CMD", "CMD # ; no", "CMD &", "$x = CMD", "$env:A += VAL; CMD",
		"[string]$x = VAL", "$a, $b = CMD", "$x.y = CMD | CMD", "VAL | CMD", "VAL > OUT", "if (VAL) { CMD } elseif (CMD) { CMD }\nelse { CMD }", "if(VAL){CMD}; CMD",
		"foreach ($f in CMD) { CMD }", "CMD | foreach { CMD }", "CMD | % { CMD } | ? { VAL }", "for ($i = 0; $i -lt 3; $i++) { CMD }", "while (VAL) { CMD; break }",
		"do { CMD } until (VAL)", "try { CMD } catch [A], [B] { CMD } finally { CMD }", "switch -Regex (VAL) { 'a' { CMD } default { CMD } }",
		"function Do-It($a = (CMD)) { param($b) CMD }", "& { CMD }", "return CMD", "if (VAL) { throw VAL }; exit 1", "$x = if (VAL) { CMD } else { VAL }",
	}
)

func (g generator) script(form string, depth int) string {
	choices := map[string][]string{"CMD": psCommands, "ARG": psArguments, "VAL": psValues, "OUT": psFiles}
	var out strings.Builder
	for form != "" {
		options := choices[form[:min(3, len(form))]]
		switch {
		case options == nil:
			out.WriteString(form[:1])
			form = form[1:]
			continue
		case depth > 3:
			options = options[:1]
		case form[:3] == "CMD" && depth == 0 && g.IntN(8) == 0 && strings.HasSuffix(out.String(), "{ "):
			options = psForms
		}
		out.WriteString(g.script(g.pick(options), depth+1))
		form = form[3:]
	}
	return out.String()
}

type parse struct {
	Valid bool     `json:"valid"`
	Found []string `json:"found"`
}

func parseWithPowerShell(t *testing.T, scripts []string) (parses []parse) {
	needs(t, "pwsh")
	home := t.TempDir()
	input, err := json.Marshal(scripts)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(home, "scripts.json"), input, 0o600))
	command := exec.CommandContext(t.Context(), "pwsh", "-NoProfile", "-NonInteractive", "-File", "testdata/commands.ps1", filepath.Join(home, "scripts.json"))
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
	// conda-forge keeps .NET beside pwsh, and says so only in an environment that has been activated.
	if program, err := exec.LookPath("pwsh"); err == nil {
		if dotnet := filepath.Join(filepath.Dir(program), "../lib/dotnet"); exists(dotnet) {
			command.Env = append(command.Env, "DOTNET_ROOT="+dotnet)
		}
	}
	command.Stderr = t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &parses), "%s", output)
	require.Len(t, parses, len(scripts))
	return parses
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// found lists a block's commands and redirections as testdata/commands.ps1 does.
func found(block pwsh.Block) (list []string) {
	constant := func(word *pwsh.Word) (text string) {
		for _, part := range word.Parts {
			list, text = append(list, found(part.Block)...), text+part.Text
		}
		for _, argument := range word.Arguments {
			list = append(list, found(argument)...)
		}
		if word.Members != nil || slices.ContainsFunc(word.Parts, func(part pwsh.Part) bool { return part.Kind != pwsh.Text }) {
			return "?"
		}
		return text
	}
	for _, statement := range block {
		for _, inner := range slices.Concat(statement.Conditions, statement.Bodies) {
			list = append(list, found(inner)...)
		}
		for _, stage := range statement.Stages {
			var words []string
			for _, word := range stage.Words {
				words = append(words, constant(word))
			}
			if !stage.Expression {
				list = append(list, strings.Join(words, " | "))
			}
			for _, redirection := range stage.Redirections {
				file := constant(redirection.File)
				list = append(list, "> "+file)
			}
		}
	}
	return list
}

func TestTheParserFindsWhatPowerShellFinds(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(*seed, 0))}
	var scripts []string
	for i := range 3 * *count {
		scripts = append(scripts, g.script(psForms[i%len(psForms)], 0))
	}
	valid, refused := 0, 0
	for i, real := range parseWithPowerShell(t, scripts) {
		if !real.Valid {
			continue
		}
		valid++
		if block, err := pwsh.Parse(scripts[i]); err != nil {
			refused++
			t.Logf("refused %q: %v", scripts[i], err)
		} else {
			assert.ElementsMatch(t, real.Found, found(block), "%q", scripts[i])
		}
	}
	t.Logf("%d scripts, %d valid, %d refused", len(scripts), valid, refused)
	assert.Greater(t, valid, len(scripts)*9/10)
	assert.Less(t, refused, valid/50, "a script that is refused is unknown, so few may be")
}

// A slip can also make a command of something like ">" or "-eq", which no system has.
var programName = regexp.MustCompile(`^[.\w][\w.\\/: -]*\w$`)

// A script with a slip in it may be refused, or read with other words, but none of its commands may be lost.
func TestNoCommandIsLostInADamagedScript(t *testing.T) {
	g := generator{Rand: rand.New(rand.NewPCG(*seed, 1))}
	var scripts []string
	for range 5 * *count {
		script := []rune(g.script(g.pick(psForms), 0))
		at := g.IntN(len(script))
		slip := g.pick(append(strings.Split("'\"`$(){}[]@#;|&,.<>-=: \n", ""), "", "", ""))
		scripts = append(scripts, string(script[:at])+slip+string(script[at+g.IntN(2):]))
	}
	programs := func(commands []string) (list []string) {
		for _, command := range commands {
			if name, _, _ := strings.Cut(command, " | "); programName.MatchString(name) {
				list = append(list, name)
			}
		}
		return list
	}
	compared := 0
	for i, real := range parseWithPowerShell(t, scripts) {
		if block, err := pwsh.Parse(scripts[i]); real.Valid && err == nil {
			compared++
			assert.Subset(t, programs(found(block)), programs(real.Found), "%q", scripts[i])
		}
	}
	t.Logf("%d scripts, %d compared", len(scripts), compared)
	assert.Greater(t, compared, len(scripts)/4)
}
