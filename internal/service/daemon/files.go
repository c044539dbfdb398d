package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tmpolicy/tmpolicy/internal/base/home"
)

const (
	// A daemon on its way out holds the lock until its requests are done.
	lockTimeout = shutdownTime + time.Second
	// fileCheckInterval is well within a hook's deadline, so a hook that finds the socket gone can wait for the next check.
	fileCheckInterval = time.Second
)

// ownFile is a file that this process made or locked. Anyone may delete it, and another daemon may then
// make a file of the same name.
type ownFile struct {
	path string
	info fs.FileInfo
}

// isLost reports whether the path now names another file, or none.
func (f ownFile) isLost() bool {
	now, err := os.Stat(f.path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(f.info, now)
}

// Lock takes the lock that makes a process the only one to use a home's journal.
func Lock(ctx context.Context, dir home.Home) (unlock func(), err error) {
	_, unlock, err = lockHome(ctx, dir)
	return unlock, err
}

func lockHome(ctx context.Context, dir home.Home) (file ownFile, unlock func(), err error) {
	if err := dir.Make(); err != nil {
		return file, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(dir.File("daemon.lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return file, nil, fmt.Errorf("another daemon is using %s; end it with `tmpolicy stop`", dir)
	} else if err != nil {
		return file, nil, err
	}
	info, err := lock.Stat()
	if err != nil {
		return file, nil, errors.Join(err, lock.Unlock())
	}
	return ownFile{lock.Path(), info}, func() { _ = lock.Unlock() }, nil
}

// socketListener removes its socket when it closes, unless that has become another daemon's.
type socketListener struct {
	*net.UnixListener
	file   ownFile
	remove sync.Once
}

func listenUnix(path string) (*socketListener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == os.ModeSocket {
		if conn, err := net.Dial("unix", path); err == nil {
			return nil, errors.Join(fmt.Errorf("something is listening on %s already", path), conn.Close())
		}
		_ = os.Remove(path) // left by a daemon that was killed; if it stays, Listen says so
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err := errors.Join(err, os.Chmod(path, 0o600)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	listener.SetUnlinkOnClose(false)
	return &socketListener{UnixListener: listener, file: ownFile{path, info}}, nil
}

func (l *socketListener) Close() error {
	// This comes first, since the system may give a closed socket's inode number to the next one.
	l.remove.Do(func() {
		if !l.file.isLost() {
			_ = os.Remove(l.file.path) // the next daemon removes one that stays
		}
	})
	return l.UnixListener.Close()
}

// checkFiles fails once the daemon has to exit. Without its lock, it may be writing to a deleted journal.
// Without its socket, it would hold the lock while no hook can reach it or start another.
func (d *daemon) checkFiles() error {
	switch {
	case d.lock.isLost():
		if d.shared != nil {
			return nil // a replica's journal and clients are elsewhere
		}
		return fmt.Errorf("exiting, since %s was deleted", d.lock.path)
	case d.socket == nil || !d.socket.file.isLost():
		return nil
	case d.OnDemand:
		return fmt.Errorf("exiting, since %s was deleted", d.socket.file.path)
	}
	// No hook would bring back a daemon that the user runs, so it makes its socket again.
	path, err := d.Home.Socket()
	if err != nil {
		return err
	}
	_ = d.socket.Close()
	if d.socket, err = listenUnix(path); err == nil {
		d.accept(d.socketServer, d.socket)
	}
	return err
}
