package home

import (
	"os"
	"path/filepath"
)

// Found is the outcome of looking for a workspace's policy.
type Found struct {
	// Dir is the policy folder, or "" when there is none.
	Dir string
	// InProject says that the folder came with a project, and that the user did not name it.
	InProject bool
	// Ignored is the nearest policy folder that was passed over as another user's, or "".
	Ignored string
}

// Policy returns the Dir that FindPolicy finds.
func Policy(given, workspace string) (string, error) {
	found, err := FindPolicy(given, workspace)
	return found.Dir, err
}

// FindPolicy looks for the policy folder: the one given, else TMPOLICY_POLICY, else the nearest at or above the workspace.
func FindPolicy(given, workspace string) (found Found, err error) {
	if given == "" {
		given = os.Getenv("TMPOLICY_POLICY")
	}
	if given != "" {
		dir := PolicyIn(given)
		found.InProject = dir != given
		found.Dir, err = filepath.Abs(dir)
		return found, err
	}
	if workspace, err = filepath.Abs(workspace); err != nil {
		return found, err
	}
	for dir := workspace; ; dir = filepath.Dir(dir) {
		if candidate := filepath.Join(dir, PolicyDirName); isThere(candidate) {
			if mayGovern(candidate, workspace) {
				found.Dir, found.InProject = candidate, true
				return found, nil
			}
			if found.Ignored == "" {
				found.Ignored = candidate
			}
		}
		if filepath.Dir(dir) == dir {
			return found, nil
		}
	}
}

// mayGovern keeps out a policy that another user left in a shared folder such as /tmp, since a policy can lift
// the defaults and put text in the model's prompt. Another user's policy does count in that user's own
// folders and in the checkout that it came with, as when a container's root works on a mounted project.
func mayGovern(policy, workspace string) bool {
	owner, err := ownerOf(policy)
	if err != nil || isUserOrAdministrator(owner) {
		return true // a folder that cannot be examined fails loudly when it is loaded
	}
	if other, err := ownerOf(workspace + string(filepath.Separator) + "."); err == nil && other == owner {
		return true
	}
	project := filepath.Dir(policy)
	return !isOpenToAll(project) && (project == workspace || project == checkoutOf(workspace))
}

// checkoutOf returns the top of the nearest git checkout, or "".
func checkoutOf(dir string) string {
	for !isThere(filepath.Join(dir, ".git")) {
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
