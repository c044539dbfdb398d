//go:build linux

package hosts

import (
	"fmt"
	"hash/crc32"
	"strings"
	"sync/atomic"

	"github.com/tmpolicy/tmpolicy/tests/model"
)

// Spawn hands a brief to a new child. Codex's children always run in the background,
// so a scenario for every host follows each spawn with [Sandbox.Wait].
func (s *Sandbox) Spawn(agent, brief string, background bool) model.Call {
	return s.Host.driver.spawn(agent, brief, background)
}

// Shell runs a command line.
func (s *Sandbox) Shell(command string) model.Call {
	return s.Host.driver.shell(command)
}

// Write creates a file at a [Sandbox.Path]. Hosts that write by patch end the text with a newline.
func (s *Sandbox) Write(path, text string) model.Call {
	return s.Host.driver.write(s.Path(path), text)
}

// Read reads the file at a [Sandbox.Path]. Codex has no tool for that, and uses its shell.
func (s *Sandbox) Read(path string) model.Call {
	return s.Host.driver.read(s.Path(path))
}

// Wait is a step that lasts until a child's answer has reached the conversation, and takes no turn if
// it already has. It calls the host's tool for polling or, where there is none, sleeps in the shell.
func (s *Sandbox) Wait(answer string) model.Step {
	return func(r *model.Request) model.Reply {
		if strings.Contains(r.Text(), answer) {
			return model.Reply{}
		}
		calls := s.Host.driver.poll(r)
		if len(calls) == 0 {
			calls = []model.Call{s.pause(r)}
		}
		return model.Reply{Calls: calls, Repeat: true}
	}
}

// Compact is a step that lasts until the host has replaced the history with a summary.
// Use the step once, in one conversation.
func (s *Sandbox) Compact() model.Step {
	var first atomic.Pointer[model.Request]
	return func(r *model.Request) model.Reply {
		first.CompareAndSwap(nil, r)
		if r.Compactions > first.Load().Compactions {
			return model.Reply{}
		}
		// The reply claims that the context is full, and hosts do not always compact right away.
		reply := s.Host.driver.overflow()
		reply.Calls, reply.Repeat = []model.Call{s.Shell("true")}, true
		if r != first.Load() {
			reply.Calls = []model.Call{s.pause(r)}
			if reply.Text != "" {
				// The filler is in the history and a summary under way. More would bring on a second.
				reply.Text, reply.InputTokens = "", 0
			}
		}
		return reply
	}
}

// pause differs on every turn, because OpenCode stops an agent that repeats a call.
func (s *Sandbox) pause(r *model.Request) model.Call {
	return s.Shell(fmt.Sprintf("sleep 0.2 && echo %d", len(r.Messages)))
}

// taskName gives each brief a name of its own, for hosts that want one.
func taskName(brief string) string {
	return fmt.Sprintf("task_%08x", crc32.ChecksumIEEE([]byte(brief)))
}

// addFilePatch is the input of OpenAI's apply_patch tool.
func addFilePatch(path, text string) string {
	lines := "+" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n+")
	return "*** Begin Patch\n*** Add File: " + path + "\n" + lines + "\n*** End Patch\n"
}

// args holds the arguments of a call whose names are the host's to choose.
type args map[string]any
