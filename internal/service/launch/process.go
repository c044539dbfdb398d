package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

const (
	// signalBase is what shells add to the number of the signal that ended a program.
	signalBase = 128
	// exitTime is how long a host that must stop has to put its terminal in order.
	exitTime = time.Second
)

// supervise runs the host, and passes signals on to it. It stops the host if the proxy is lost,
// since its keys would go to whoever has taken the port.
func (r *run) supervise(lost <-chan error) (int, error) {
	host := exec.Command(r.Program, r.Args...)
	host.Env = append(os.Environ(), r.Env...)
	host.Stdin, host.Stdout, host.Stderr = os.Stdin, os.Stdout, os.Stderr

	signals := make(chan os.Signal, 4)
	for _, kind := range relayed {
		if !signal.Ignored(kind) { // as under nohup, which the host must inherit
			signal.Notify(signals, kind)
		}
	}
	defer signal.Stop(signals)
	if err := host.Start(); err != nil {
		return 0, err
	}
	exited := make(chan error, 1)
	go func() { exited <- host.Wait() }()

	var cause error
	var overdue <-chan time.Time
	for {
		// Signalling fails only when the host has exited, or on Windows, where Kill follows.
		select {
		case received := <-signals:
			if !cameFromTerminal(received) {
				_ = host.Process.Signal(received)
			}
		case err := <-lost:
			cause, overdue = fmt.Errorf("stopped %s, since the proxy is gone: %w", r.adapter.Launch.Command, err), time.After(exitTime)
			_ = host.Process.Signal(syscall.SIGTERM)
		case <-overdue:
			_ = host.Process.Kill()
		case err := <-exited:
			if _, failed := errors.AsType[*exec.ExitError](err); err != nil && !failed {
				return 0, err
			}
			if status, ok := host.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return signalBase + int(status.Signal()), cause
			}
			return host.ProcessState.ExitCode(), cause
		}
	}
}
