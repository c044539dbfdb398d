package home

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// OPAConfigName is OPA's configuration, beside an organisation's policy. It may hold
// credentials, so it is never loaded as data.
const OPAConfigName = "opa.yaml"

// MeantName returns what a file at the top of a policy folder must be called to do what it
// seems to be for, as with opa.yml or Notepad's data.yaml.txt. For any other file it returns "".
func MeantName(name string) string {
	stem, extension, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(name), ".txt"), ".")
	switch isData := extension == "yaml" || extension == "yml" || extension == "json"; {
	case isData && stem == "opa" && name != OPAConfigName:
		return OPAConfigName
	case isData && stem == "data" && !strings.HasSuffix(name, extension):
		return "data." + extension
	}
	return ""
}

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
