package signals

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"gopkg.in/ini.v1"
)

// Git is the state of the checkout that holds a folder.
type Git struct {
	// Branch is "" when none is checked out.
	Branch string `json:"branch,omitempty"`
	// Remote is the URL of the branch's remote, or else of origin, without any credentials.
	Remote string `json:"remote,omitempty"`
}

// BranchOf returns the branch of the checkout that holds a folder, or "".
func BranchOf(dir string) string {
	own, _ := gitFolders(dir)
	return branchIn(own)
}

// branchIn reads HEAD each time, so that no decision outlives a change of branch.
func branchIn(gitFolder string) string {
	if gitFolder == "" {
		return ""
	}
	// A repository that keeps its references in a reftable has ".invalid" here.
	if branch, isBranch := strings.CutPrefix(firstLine(filepath.Join(gitFolder, "HEAD")), "ref: refs/heads/"); isBranch && branch != ".invalid" {
		return branch
	}
	return ""
}

func gitOf(workspace string) (found Git) {
	own, common := gitFolders(workspace)
	if own == "" {
		return found
	}
	found.Branch = branchIn(own)
	found.Remote = remoteOf(filepath.Join(common, "config"), found.Branch)
	return found
}

// gitFolders returns the folder with the checkout's HEAD, and the one with its config. They differ in a worktree.
func gitFolders(dir string) (own, common string) {
	for filepath.IsAbs(dir) {
		own = filepath.Join(dir, ".git")
		if info, err := os.Stat(own); err == nil && info.IsDir() {
			return own, own
		} else if err == nil {
			own = resolve(dir, strings.TrimPrefix(firstLine(own), "gitdir: "))
			return own, resolve(own, firstLine(filepath.Join(own, "commondir")))
		}
		if filepath.Dir(dir) == dir {
			break
		}
		dir = filepath.Dir(dir)
	}
	return "", ""
}

func resolve(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// firstLine returns "" for anything but a regular file, since opening a pipe would block.
func firstLine(name string) string {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	var head [1024]byte
	size, _ := io.ReadAtLeast(file, head[:], 1) // an empty file has an empty line
	line, _, _ := strings.Cut(string(head[:size]), "\n")
	return strings.TrimSpace(line)
}

const (
	rememberedRemotes = 256
	maxConfigBytes    = 4 << 20
)

// remoteKey changes whenever the answer may have.
type remoteKey struct {
	config, branch string
	size, modified int64
}

var (
	remotes, _  = lru.New[remoteKey, string](rememberedRemotes) // the size is positive
	credentials = regexp.MustCompile(`(://)[^/]*@|[?#].*`)
)

func remoteOf(config, branch string) string {
	info, err := os.Stat(config)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxConfigBytes {
		return ""
	}
	key := remoteKey{config, branch, info.Size(), info.ModTime().UnixNano()}
	url, isKnown := remotes.Get(key)
	if isKnown {
		return url
	}
	if file, err := ini.LoadSources(ini.LoadOptions{AllowBooleanKeys: true, InsensitiveKeys: true, SkipUnrecognizableLines: true}, config); err == nil {
		urlOf := func(remote string) string { return file.Section(`remote "` + remote + `"`).Key("url").Value() }
		url = cmp.Or(urlOf(file.Section(`branch "`+branch+`"`).Key("remote").Value()), urlOf("origin"))
		url = credentials.ReplaceAllString(url, "$1")
	}
	remotes.Add(key, url)
	return url
}
