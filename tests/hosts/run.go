//go:build linux

package hosts

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Prompt is one headless run of a host.
type Prompt struct {
	Text string
	// Agent names the lead, one of [Options.Agents]. It needs [Host.NamedLead].
	Agent string
	// Resume continues the workspace's last session.
	Resume bool
	// Flags holds further options for the host.
	Flags []string
}

// Output is what a command left behind.
type Output struct {
	Stdout, Stderr string
	ExitCode       int // -1 after a signal
}

// Run prompts a new session, and fails the test unless the host exits with 0.
func (s *Sandbox) Run(text string) Output {
	s.tb.Helper()
	return s.MustExec(s.CommandLine(Prompt{Text: text})...)
}

// RunAs is like Run, with a custom agent as the lead.
func (s *Sandbox) RunAs(agent, text string) Output {
	s.tb.Helper()
	return s.MustExec(s.CommandLine(Prompt{Text: text, Agent: agent})...)
}

// Resume is like Run, but continues the last session.
func (s *Sandbox) Resume(text string) Output {
	s.tb.Helper()
	return s.MustExec(s.CommandLine(Prompt{Text: text, Resume: true})...)
}

// CommandLine returns the prefix, the host's command and its arguments, for Exec or Start.
func (s *Sandbox) CommandLine(p Prompt) []string {
	s.tb.Helper()
	if p.Agent != "" && !s.Host.NamedLead {
		s.tb.Fatalf("%s cannot start as a named agent", s.Host.Name)
	}
	return slices.Concat(s.Prefix, []string{s.Host.Command}, s.Host.driver.args(p))
}

// Exec runs any command in the workspace, with the sandbox's environment and no standard input.
func (s *Sandbox) Exec(argv ...string) Output {
	s.tb.Helper()
	return s.Start(argv...).Wait()
}

// MustExec is like Exec, but fails the test unless the command exits with 0.
func (s *Sandbox) MustExec(argv ...string) Output {
	s.tb.Helper()
	output := s.Exec(argv...)
	if output.ExitCode != 0 {
		s.tb.Fatalf("%q exited with %d\n%s%s", argv, output.ExitCode, output.Stdout, output.Stderr)
	}
	return output
}

// Process is a command that runs beside the test.
type Process struct {
	sandbox *Sandbox
	argv    []string
	cancel  context.CancelFunc
	done    sync.WaitGroup

	output   Output
	timedOut bool
}

// Start is like Exec, but does not wait. The command ends with the test at the latest.
func (s *Sandbox) Start(argv ...string) *Process {
	s.tb.Helper()
	program := s.lookPath(argv[0])
	ctx, cancel := context.WithTimeout(context.Background(), s.Timeout)
	p := &Process{sandbox: s, argv: argv, cancel: cancel}
	s.tb.Cleanup(func() { p.Kill() })

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir, cmd.Env = s.Workspace, append([]string{}, s.Env...) // Never nil, which would inherit.
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // A daemon that it started may hold the pipes open.
	s.must(cmd.Start())

	p.done.Go(func() {
		_ = cmd.Wait()   // The exit code says all.
		_ = cmd.Cancel() // Whatever is left of its process group.
		p.output = Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
		p.timedOut = errors.Is(ctx.Err(), context.DeadlineExceeded)
	})
	return p
}

// Wait waits for the command to end, and fails the test if it ran out of time.
func (p *Process) Wait() Output {
	p.sandbox.tb.Helper()
	p.done.Wait()
	if p.timedOut {
		p.sandbox.tb.Fatalf("%q timed out\n%s%s", p.argv, p.output.Stdout, p.output.Stderr)
	}
	return p.output
}

// Kill ends the command and its process group at once. A model's script may call it.
func (p *Process) Kill() Output {
	p.cancel()
	p.done.Wait()
	return p.output
}

// lookPath searches the sandbox's PATH, where exec.LookPath would find the caller's own programs.
func (s *Sandbox) lookPath(name string) string {
	s.tb.Helper()
	if strings.Contains(name, "/") {
		return s.Path(name)
	}
	for _, dir := range s.path {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program
		}
	}
	s.tb.Fatalf("%s is not on the sandbox's PATH", name)
	return ""
}
