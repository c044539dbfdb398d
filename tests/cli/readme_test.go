package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The README's first command needs the checkout, so it cannot run with the other blocks of the manual.
func TestReadmeFirstCommand(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(repo, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile("(?s)```sh\n(go run [^\n]+).*?```text\n(.*?)```").FindStringSubmatch(string(readme))
	if match == nil {
		t.Fatal("the README has no `go run` command with its output")
	}
	argv := strings.Fields(match[1])
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = repo
	output, err := command.Output()
	if err != nil || string(output) != match[2] {
		t.Errorf("%s: %v\nprinted:\n%s\nand the README says:\n%s", match[1], err, output, match[2])
	}
}
