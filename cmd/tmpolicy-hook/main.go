// Command tmpolicy-hook is `tmpolicy hook` without OPA linked in, so it starts several times faster.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/tmpolicy/tmpolicy/internal/service/client"
)

func main() {
	args := os.Args[1:]
	if len(args) > 0 && args[0] == "hook" { // so that either program can stand in for the other
		args = args[1:]
	}
	err := errors.New("usage: tmpolicy-hook HOST EVENT < payload")
	if len(args) == 2 {
		err = client.Hook(args[0], args[1], os.Stdin, os.Stdout, os.Stderr)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "tmpolicy:", err)
		os.Exit(client.ExitBlocks)
	}
}
