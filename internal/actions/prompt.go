package actions

import (
	"regexp"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/actions/disk"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
)

// A mention follows no letter or digit, which leaves out e-mail addresses.
var mention = regexp.MustCompile(`(?:^|[^\pL\pN_.+@-])@(?:"([^"\n]+)"|((?:\\ |[^\s@])(?:\\ |\S)*))`)

// prompt reports a read for each file that a host would attach to a prompt.
func (a *analysis) prompt(text string) {
	if !strings.Contains(text, "@") {
		return
	}
	at, seen := site{cwd: a.disk.Cwd}, map[string]bool{}
	for _, match := range mention.FindAllStringSubmatch(text, -1) {
		typed := match[1] + strings.ReplaceAll(match[2], `\ `, " ")
		if seen[typed] || len(typed) > maxStdin {
			continue
		}
		seen[typed] = true
		a.work += 2*fileCost + 16*(len(at.cwd)+len(typed)) // the cost is linear, so no prompt is too long
		// Hosts drop a range of lines and the punctuation of the sentence, unless the file has them in its name.
		bare := strings.TrimRight(upTo(typed, "#"), ".,;:!?)]}>'\"`*。，、？！")
		names := []string{typed, upTo(typed, "#"), bare, upTo(bare, ",;)'"), lineSuffix.ReplaceAllString(bare, "")}
		if !a.disk.Visible {
			names = names[len(names)-1:]
		}
		for _, name := range names {
			if name != "" && (!a.disk.Visible || a.kindOf(a.joined(a.tilde(name), at)) != disk.Missing) {
				a.viewPath(at.cwd, name)
				role := table.Read
				if a.disk.Visible {
					role |= table.Tree
				}
				a.file(word{text: a.tilde(name)}, role, at)
				break
			}
		}
	}
}

var lineSuffix = regexp.MustCompile(`:\d+(?:[-:]\d+)?$`)
