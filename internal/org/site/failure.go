package site

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/textfile"
	"github.com/tmpolicy/tmpolicy/internal/base/yamlfile"
)

// The values of `on_failure`.
const (
	open   = "open"
	closed = "closed"
)

const maxDataBytes = 8 << 20

// FailsOpen reports whether a tool call may go ahead unchecked, given the project's policy folder.
// It reads `on_failure` from files, since that matters just when there is no daemon to ask.
func FailsOpen(dir home.Home, project string) bool {
	record, err := os.ReadFile(dir.File(RecordName))
	if !errors.Is(err, fs.ErrNotExist) && !gjson.ValidBytes(record) {
		return false
	}
	fields := gjson.GetManyBytes(record, "site.dir", "site.config", "source", "on_failure")
	recorded := Site{fields[0].Str, fields[1].Str}
	governed := false
	for _, s := range []Site{{}, recorded} {
		word := ""
		switch bundled := s.NamesBundle(); {
		case s.CheckOwner() != nil:
		case s.IsOff():
			continue
		case !bundled && s.HoldsPolicy():
			word = onFailure(s.Folder())
		case s == recorded && fields[2].Exists():
			word = fields[3].Str
		case !bundled && s.Dir == "":
			continue
		}
		// The project's files are not even opened then, so they cannot make the hook late.
		if word != open {
			return false
		}
		governed = true
	}
	word := onFailure(project)
	return word == open || governed && word != closed
}

// onFailure returns what a folder's data says, or "". Data that cannot be read says closed.
func onFailure(dir string) (word string) {
	if dir == "" {
		return ""
	}
	root, err := home.OpenPolicy(dir)
	if err != nil {
		return closed
	}
	defer func() { _ = root.Close() }()
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return closed
	}
	for _, entry := range entries {
		if name := entry.Name(); isData(name) && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			if said := onFailureIn(root, name); said == open {
				word = open
			} else if said != "" {
				return closed
			}
		}
	}
	return word
}

func onFailureIn(root *os.Root, name string) string {
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxDataBytes {
		return closed
	}
	var data struct {
		Config struct {
			OnFailure string `yaml:"on_failure"`
		}
	}
	if text, err := root.ReadFile(name); err != nil || yamlfile.Unmarshal(textfile.Decode(text), &data) != nil {
		return closed
	}
	return strings.ToLower(data.Config.OnFailure)
}
