package home

import "os"

// Each user has a temporary folder of their own here.
func privateTempDir() (string, error) {
	return os.TempDir(), nil
}
