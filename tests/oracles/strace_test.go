//go:build oracles

package oracles

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/internal/actions"
	"github.com/tmpolicy/tmpolicy/internal/actions/table"
	"github.com/tmpolicy/tmpolicy/policies"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated lines")
	count = flag.Int("lines", 600, "how many lines to generate")
)

// access is one thing that really happened to a file of the project.
type access struct {
	kind, path string
}

// scratch is a folder with a project in it, which is also the home folder.
type scratch struct {
	t                       *testing.T
	base, template, project string
}

func newScratch(t *testing.T) *scratch {
	base, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s := &scratch{t, base, base + "/template", base + "/project"}
	for _, name := range projectFiles {
		require.NoError(t, os.MkdirAll(filepath.Dir(s.template+"/"+name), 0o755))
		require.NoError(t, os.WriteFile(s.template+"/"+name, []byte("line of "+name+"\n"), 0o644))
	}
	s.must(s.template, "bash", "-ec", `ln -s sub/e.txt link; ln -s other linked; gzip -c a.txt > old.gz; tar cf pack.tar b.txt sub/e.txt
		git init -q --template= .; git add .; git -c user.name=t -c user.email=t@example.com commit -qm start
		echo changed | tee -a a.txt sub/e.txt > sub/untracked`)
	return s
}

func (s *scratch) command(ctx context.Context, dir string, words ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.SysProcAttr = dir, &syscall.SysProcAttr{Setsid: true}
	command.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + s.base, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + s.base}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	return command
}

func (s *scratch) must(dir string, words ...string) {
	output, err := s.command(s.t.Context(), dir, words...).CombinedOutput()
	require.NoError(s.t, err, "%s", output)
}

// files returns the mode and content of each file of the project. Folders and git's own files are left out.
func (s *scratch) files() map[string]string {
	files := map[string]string{}
	require.NoError(s.t, filepath.WalkDir(s.project, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == s.project+"/.git":
			return fs.SkipDir
		case err != nil:
			return err
		case entry.IsDir():
			return os.Chmod(name, 0o755) // a line may have closed it
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			text, _ := os.ReadFile(name) // a change of mode shows anyway
			content = string(text)
		}
		files[name] = fmt.Sprint(info.Mode(), content)
		return nil
	}))
	return files
}

var opened = regexp.MustCompile(`(?m)^\d+ +(?:open|openat|openat2|creat)\((.*)\) += \d+<(.*?)>(?:\(deleted\))?$`)

// observe returns the actions that are predicted for a line, and then runs it to see what it does.
// strace shows what is opened. Comparing the project before and after shows what is removed, renamed or changed in mode.
func (s *scratch) observe(line string) (predicted []actions.Action, seen []access) {
	require.NoError(s.t, os.RemoveAll(s.project))
	s.must(s.base, "cp", "-a", s.template, s.project)
	args, err := json.Marshal(map[string]string{"command": line})
	require.NoError(s.t, err)
	predicted = actions.Builtin().Of(actions.Call{Tool: "Bash", Args: args, Cwd: s.project, Roots: []string{s.project}, Home: s.project}).Actions

	before, log := s.files(), s.base+"/trace"
	ctx, cancel := context.WithTimeout(s.t.Context(), 10*time.Second)
	defer cancel()
	// A line that feeds a file to itself is stopped by the limit on size. Many others fail, which is as good a test.
	_ = s.command(ctx, s.project, "prlimit", "--fsize=1000000", "--core=0", "strace", "-f", "-y", "-z", "-qq", "-o", log,
		"-e", "trace=?open,openat,openat2,?creat", "bash", "--norc", "-c", line).Run()
	trace, err := os.ReadFile(log)
	require.NoError(s.t, err)
	require.NotEmpty(s.t, trace, "strace saw nothing")
	after := s.files()

	for _, match := range opened.FindAllStringSubmatch(string(trace), -1) {
		call, name := match[1], match[2]
		if before[name] == "" && after[name] == "" || strings.Contains(call, "O_PATH") { // a folder, or a file that came and went
			continue
		}
		if strings.Contains(call, "O_RDONLY") && !strings.Contains(call, "O_CREAT") {
			if before[name] != "" {
				seen = append(seen, access{actions.KindRead, name})
			}
		} else {
			seen = append(seen, access{actions.KindWrite, name})
		}
	}
	for name := range before {
		if after[name] == "" {
			seen = append(seen, access{actions.KindDelete, name})
		}
	}
	for name, content := range after {
		if before[name] != content {
			seen = append(seen, access{actions.KindWrite, name})
		}
	}
	return predicted, seen
}

// missed returns what was seen and not predicted. To write a folder's whole tree includes removing files in it.
func missed(predicted []actions.Action, seen []access) []access {
	return slices.DeleteFunc(slices.Clone(seen), func(a access) bool {
		return slices.ContainsFunc(predicted, func(action actions.Action) bool {
			below := action.Recursive && strings.HasPrefix(a.path, action.Path+"/")
			return action.Kind == a.kind && (action.Path == a.path || below) || action.Kind == actions.KindWrite && a.kind == actions.KindDelete && below
		})
	})
}

func needs(t *testing.T, programs ...string) {
	for _, program := range programs {
		_, err := exec.LookPath(program)
		require.NoError(t, err, "this test needs %s", program)
	}
}

func TestActionsCoverWhatBashDoes(t *testing.T) {
	needs(t, "strace", "prlimit", "bash", "git")
	rows, err := table.Load(policies.Programs())
	require.NoError(t, err)
	s, g := newScratch(t), generator{rand.New(rand.NewPCG(*seed, 0)), rows}
	unknown, kinds := 0, map[string]int{}
	for range *count {
		line, git := g.line()
		predicted, seen := s.observe(line)
		if slices.ContainsFunc(predicted, func(action actions.Action) bool { return action.Kind == actions.KindUnknown }) {
			unknown++
			continue
		}
		if git { // it reads files to see whether they have changed, which shows nobody their content
			seen = slices.DeleteFunc(seen, func(a access) bool { return a.kind == actions.KindRead })
		}
		for _, a := range seen {
			kinds[a.kind]++
		}
		assert.Empty(t, missed(predicted, seen), line)
	}
	t.Logf("%d lines, %d with an unknown; accesses checked: %v", *count, unknown, kinds)
	assert.Less(t, unknown, *count/20, "an unknown excuses a line, so few may have one")
	for _, kind := range []string{actions.KindRead, actions.KindWrite, actions.KindDelete} {
		assert.Greater(t, kinds[kind], *count/20, "too few lines had a %s", kind)
	}
}

func TestTheOracleSeesWhatActionsCannot(t *testing.T) {
	needs(t, "strace", "prlimit", "bash", "git")
	s := newScratch(t)
	require.NoError(t, os.WriteFile(s.template+"/script", []byte("cat a.txt > new; rm b.txt"), 0o644))
	assert.Subset(t, missed(s.observe("bash script")), []access{
		{actions.KindRead, s.project + "/a.txt"}, {actions.KindWrite, s.project + "/new"}, {actions.KindDelete, s.project + "/b.txt"},
	})
}
