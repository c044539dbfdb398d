package policies

import (
	"embed"
	"io/fs"
)

//go:embed programs/*.yaml
var programFiles embed.FS

// Programs returns the YAML files of the program table.
func Programs() fs.FS {
	folder, _ := fs.Sub(programFiles, "programs") // the name is well formed
	return folder
}
