package rules

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	atomicfile "github.com/natefinch/atomic"

	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
)

const (
	// ReloadInterval is how stale a policy in use may be. Rereading the folder, unlike watching
	// it, costs nothing while idle and sees through renames and swapped links.
	ReloadInterval = 100 * time.Millisecond
	// A change counts once two reads this far apart agree, so that a save can finish.
	settleTime     = 20 * time.Millisecond
	lastGoodFormat = 1
)

// Folder is a policy folder that follows edits. It is safe for concurrent use.
type Folder struct {
	// CompileTimeout, if set before first use, is the longest that Status waits for a compilation.
	CompileTimeout time.Duration

	dir      string
	lastGood string // the file that keeps the last policy that loaded, or ""
	log      *slog.Logger

	status    atomic.Pointer[Status]
	checkedAt atomic.Int64
	reloading sync.Mutex
	tried     *policyfile.Source
	opened    sync.Once
}

// Provider is where a policy comes from: a Folder, or a feed of bundles.
type Provider interface {
	// Name says where, for people.
	Name() string
	// Status returns the same pointer for as long as nothing changes, or nil when there is no such policy.
	Status() *Status
}

// Status is what a folder has in force.
type Status struct {
	// Policy is the last that loaded, or nil if none ever did.
	Policy *Policy
	// Err says why the folder does not load as it stands.
	Err error
	// Stale says why a newer Policy could not be fetched. Unlike Err, it is no concern of each decision.
	Stale error
	// Labels are the machine's own, which come before the policy's.
	Labels map[string]string
}

// OpenFolder follows dir, or gives the built-in defaults if that is "". With a storeDir, the last
// policy that loaded is kept there, and outlives the process.
func OpenFolder(dir, storeDir string, log *slog.Logger) *Folder {
	f := &Folder{dir: dir, log: log.With("policy", dir)}
	if storeDir != "" && dir != "" {
		f.lastGood = filepath.Join(storeDir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(dir))))
	}
	f.status.Store(&Status{Err: fmt.Errorf("%s is still being compiled", dir)})
	return f
}

// Name implements Provider.
func (f *Folder) Name() string {
	return f.dir
}

// Status returns what is in force, first rereading the folder if that is due.
// While one caller compiles an edit, the others go on with the policy before it.
func (f *Folder) Status() *Status {
	f.opened.Do(func() {
		f.reloading.Lock()
		f.reloadAndUnlock()
	})
	if f.dir != "" && time.Duration(f.checkedAt.Load())+ReloadInterval < time.Since(processStart) && f.reloading.TryLock() {
		f.reloadAndUnlock()
	}
	return f.status.Load()
}

func (f *Folder) reloadAndUnlock() {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer f.reloading.Unlock()
		f.reload()
	}()
	var late <-chan time.Time
	if f.CompileTimeout > 0 {
		late = time.After(f.CompileTimeout)
	}
	select {
	case <-done:
	case <-late:
	}
}

var processStart = time.Now()

// Reload rereads the folder now.
func (f *Folder) Reload() {
	f.reloading.Lock()
	defer f.reloading.Unlock()
	f.reload()
}

func (f *Folder) reload() {
	defer func() { f.checkedAt.Store(int64(time.Since(processStart))) }()
	before := f.status.Load()
	source, err := f.read()
	if err == nil && f.tried != nil && maps.Equal(source.Files, f.tried.Files) {
		return
	}
	if before.Policy != nil && before.Err == nil {
		time.Sleep(settleTime)
		again, againErr := f.read()
		if (err == nil) != (againErr == nil) || !maps.Equal(source.Files, again.Files) {
			return
		}
	}

	var policy *Policy
	if f.tried = nil; err == nil {
		f.tried = &source
		policy, err = f.compile(source)
	}
	if err == nil && !source.HasData() && f.hadData(before) {
		// Taken as "no rules", a file that is moved aside while it is saved would lift every restriction.
		err = fmt.Errorf("%s has lost its data.yaml; for an empty config write `config: {}` there", f.dir)
	}
	if err != nil {
		f.keepLastGood(before, err)
		return
	}
	f.log.Info("policy loaded", "revision", policy.Revision)
	for _, warning := range policy.Warnings {
		f.log.Warn(warning)
	}
	if err := f.saveLastGood(source); err != nil {
		f.log.Error("cannot store the policy", "error", err)
	}
	f.status.Store(&Status{Policy: policy})
}

func (f *Folder) compile(source policyfile.Source) (policy *Policy, err error) {
	defer recoverInto(&err)
	if policy, err = Compile(source); err == nil && f.lastGood != "" {
		policy.keepAsideIn(filepath.Dir(f.lastGood))
	}
	return policy, err
}

func (f *Folder) read() (policyfile.Source, error) {
	if f.dir == "" {
		return policyfile.Source{}, nil
	}
	return policyfile.ReadFolder(f.dir)
}

func (f *Folder) hadData(before *Status) bool {
	if before.Policy != nil {
		return before.Policy.Source.HasData()
	}
	stored, _ := f.readLastGood() // none has no data
	return stored.HasData()
}

func (f *Folder) keepLastGood(before *Status, cause error) {
	if before.Err != nil && before.Err.Error() == cause.Error() {
		return
	}
	f.log.Error("policy does not load", "error", cause)
	policy := before.Policy
	if policy == nil {
		stored, err := f.readLastGood()
		if err == nil {
			policy, err = f.compile(stored)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.log.Error("the stored policy does not load either", "error", err)
		}
	}
	f.status.Store(&Status{Policy: policy, Err: cause})
}

type storedPolicy struct {
	Format int               `json:"format"`
	Source policyfile.Source `json:"source"`
}

func (f *Folder) saveLastGood(source policyfile.Source) error {
	if f.lastGood == "" {
		return nil
	}
	text, err := json.Marshal(storedPolicy{lastGoodFormat, source}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(f.lastGood); bytes.Equal(old, text) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.lastGood), 0o700); err != nil {
		return err
	}
	return atomicfile.WriteFile(f.lastGood, bytes.NewReader(text))
}

func (f *Folder) readLastGood() (policyfile.Source, error) {
	text, err := os.ReadFile(f.lastGood)
	if err != nil {
		return policyfile.Source{}, err
	}
	var stored storedPolicy
	if err := json.Unmarshal(text, &stored); err != nil {
		return policyfile.Source{}, err
	}
	if stored.Format != lastGoodFormat {
		return policyfile.Source{}, fmt.Errorf("%s has format %d, and this build reads %d", f.lastGood, stored.Format, lastGoodFormat)
	}
	stored.Source.Dir = f.dir // JSON cannot hold every path
	return stored.Source, nil
}
