package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// OPAConfigName is OPA's configuration, beside an organisation's policy. It may hold
// credentials, so it is never loaded as data.
const OPAConfigName = "opa.yaml"

// OpenPolicy opens a policy folder so that no link leads out of it. A project's folder may
// itself be a link, which a clone can bring, but only to somewhere in that project.
func OpenPolicy(dir string) (*os.Root, error) {
	if info, err := os.Lstat(dir); err != nil || info.IsDir() || filepath.Base(dir) != PolicyDirName {
		return os.OpenRoot(dir)
	}
	project, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return nil, err
	}
	defer func() { _ = project.Close() }()
	root, err := project.OpenRoot(PolicyDirName)
	if err != nil {
		return nil, fmt.Errorf("%s must be a folder, or a relative link to one inside the project; name any other in TMPOLICY_POLICY: %w", dir, err)
	}
	return root, nil
}
