package actions

import (
	"path"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

const (
	// maxMentions is how many different words of one command, or strings of one piece of code, are looked at.
	maxMentions = 2000
	// maxMentionedCommands is how many of them may start a command.
	maxMentionedCommands = 64
	// maxMentionBytes is the length beyond which a string is data.
	maxMentionBytes = 1024
)

// mentioner looks for paths and commands in words whose meaning is not known.
type mentioner struct {
	*analysis
	at       site
	sc       scope
	seen     map[string]bool
	commands int
}

func (a *analysis) mentioner(at site, remote bool) *mentioner {
	at.by = ""
	return &mentioner{analysis: a, at: at, sc: scope{remote: remote, in: &stream{}, depth: maxDepth / 2, repeated: true}, seen: map[string]bool{}}
}

// mentionedWords returns what the arguments of an unlisted program name.
func (c *command) mentionedWords() []Action {
	if len(c.args) == 0 {
		return nil
	}
	m := c.mentioner(c.at, c.sc.remote)
	return c.gather(func() {
		for i, w := range c.args {
			text := w.text
			if _, value, ok := strings.Cut(text, "="); ok && !strings.Contains(text[:len(text)-len(value)], " ") {
				text = value
			} else if strings.HasPrefix(text, "-") {
				continue
			}
			m.text(strings.TrimPrefix(text, "@"))
			m.words(c.args[i:])
		}
	})
}

// mentionedInCode returns what the string literals of some code name.
func (a *analysis) mentionedInCode(code string, at site, remote bool) []Action {
	m := a.mentioner(at, remote)
	return a.gather(func() {
		for _, list := range literals(code) {
			for i, w := range list {
				m.text(w.text)
				if i == 0 && len(list) > 1 {
					m.words(list)
				}
			}
			// As in os.path.join(home, ".ssh", "id_rsa").
			if len(list) > 1 && len(list) < 8 && !m.isProgram(list[0].text) {
				m.path(strings.Join(texts(list), "/"))
			}
		}
	})
}

// text looks at one string, as a path and as a command line.
func (m *mentioner) text(text string) {
	m.path(text)
	if first, _, more := strings.Cut(strings.TrimSpace(text), " "); more && len(text) <= maxMentionBytes && (m.isProgram(first) || first == "cd") && m.hasRoom() {
		m.line(text, state{cwd: m.at.cwd}, m.sc)
	}
}

func (m *mentioner) path(text string) {
	if text == "" || len(text) > maxMentionBytes || m.sc.remote || m.seen[text] || len(m.seen) == maxMentions || strings.ContainsAny(text, "\n\x00") || strings.Contains(text, "://") {
		return
	}
	m.seen[text] = true
	name := m.joined(m.tilde(text), m.at)
	if m.spend(fileCost+len(name)) && (!strings.ContainsAny(text, " \t") || m.kindOf(name) != disk.Missing) {
		m.report(Action{Kind: KindPath}, name, true)
	}
}

// words looks at words as a command, if the first is a listed program.
func (m *mentioner) words(words []word) {
	if m.isProgram(words[0].text) && m.hasRoom() {
		m.run(slices.Clip(words[:min(len(words), maxFields)]), state{cwd: m.at.cwd}, m.sc)
	}
}

func (m *mentioner) isProgram(text string) bool {
	if strings.Contains(text, "/") && !strings.Contains(text, "bin/") {
		return false
	}
	row := m.table.Programs[strings.TrimSuffix(path.Base(text), ".exe")]
	return row != nil && !row.Traits.Has(table.Builtin)
}

func (m *mentioner) hasRoom() bool {
	m.commands++
	return m.commands <= maxMentionedCommands
}

// literals returns the quoted strings of code in any usual language. Those with only commas and
// brackets between them form one list, as in ["git", "push"] and spawn("git", ["push"]).
func literals(code string) (lists [][]word) {
	// A quote with no partner is tried once for each line.
	unclosedUntil := map[byte]int{}
	for i, end := 0, 0; i < len(code); i++ {
		quote := code[i]
		if quote != '"' && quote != '\'' && quote != '`' || i < unclosedUntil[quote] {
			continue
		}
		j := i + 1
		for ; j < len(code) && code[j] != quote && code[j] != '\n'; j++ {
			if code[j] == '\\' {
				j++
			}
		}
		if j >= len(code) || code[j] != quote {
			unclosedUntil[quote] = j
			continue
		}
		literal := word{text: unescape(code[i+1:j], "\\'\"`")}
		if last := len(lists) - 1; last >= 0 && strings.Trim(code[end:i], ", [/\t\n") == "" {
			lists[last] = append(lists[last], literal)
		} else {
			lists = append(lists, []word{literal})
		}
		i, end = j, j+1
	}
	return lists
}
