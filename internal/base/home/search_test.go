//go:build unix

package home

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnotherUsersPolicyCountsOnlyInItsOwnProject(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a folder away")
	}
	t.Setenv("TMPOLICY_POLICY", "")
	const other, private, public = 61001, 0o755, os.ModeSticky | 0o777
	for name, c := range map[string]struct {
		mode         os.FileMode
		mine, theirs []string
		workspace    string
		want         Found
	}{
		"in a shared folder":            {public, nil, nil, "top/work", Found{Ignored: "top/.tmpolicy"}},
		"in a shared workspace":         {public, nil, nil, "top", Found{Ignored: "top/.tmpolicy"}},
		"beside a planted .git":         {public, nil, []string{"top/.git"}, "top/work", Found{Ignored: "top/.tmpolicy"}},
		"in their shared folder":        {public, nil, []string{"top"}, "top/work", Found{Ignored: "top/.tmpolicy"}},
		"in a group's folder":           {0o775, nil, nil, "top/work", Found{Ignored: "top/.tmpolicy"}},
		"above my checkout":             {private, []string{"top/work/.git"}, []string{"top", "top/.git"}, "top/work", Found{Ignored: "top/.tmpolicy"}},
		"below my own policy":           {public, []string{".tmpolicy"}, nil, "top/work", Found{Dir: ".tmpolicy", Ignored: "top/.tmpolicy"}},
		"in their project":              {0o777, nil, []string{"top", "top/work"}, "top/work", Found{Dir: "top/.tmpolicy"}},
		"above my folder in a checkout": {private, nil, []string{"top", "top/.git"}, "top/work", Found{Dir: "top/.tmpolicy"}},
		"pulled into a group's project": {0o775, nil, nil, "top", Found{Dir: "top/.tmpolicy"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			in := func(path string) string {
				if path == "" {
					return ""
				}
				return filepath.Join(root, path)
			}
			for _, dir := range append(c.mine, "top/work") {
				require.NoError(t, os.MkdirAll(in(dir), private))
			}
			for _, dir := range append(c.theirs, "top/.tmpolicy") {
				require.NoError(t, os.MkdirAll(in(dir), private))
				require.NoError(t, os.Chown(in(dir), other, other))
			}
			require.NoError(t, os.Chmod(in("top"), c.mode))

			found, err := FindPolicy("", in(c.workspace))
			require.NoError(t, err)
			assert.Equal(t, Found{Dir: in(c.want.Dir), InProject: c.want.Dir != "", Ignored: in(c.want.Ignored)}, found)

			named, err := Policy(in("top/.tmpolicy"), in(c.workspace))
			require.NoError(t, err)
			assert.Equal(t, in("top/.tmpolicy"), named, "a folder that the user names always counts")
		})
	}
}
