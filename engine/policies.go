package engine

import (
	"cmp"
	"path/filepath"
	"sync"
	"time"

	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/internal/policy/policyfile"
	"github.com/tmpolicy/tmpolicy/rules"
)

// A project's policy that is slow to compile must not hold up the organisation's answer.
const projectCompileTime = 1500 * time.Millisecond

// folder opens each policy folder once, however many callers want it at the same time.
func (e *Engine) folder(dir string) *rules.Folder {
	open, known := e.folders.Get(dir)
	if !known {
		open = sync.OnceValue(func() *rules.Folder {
			storeDir := ""
			if e.options.Home != "" {
				storeDir = filepath.Join(e.options.Home, "policies")
			}
			folder := rules.OpenFolder(dir, storeDir, e.options.Logger)
			if e.options.Org != nil {
				folder.CompileTimeout = projectCompileTime
			}
			return folder
		})
		if earlier, raced, _ := e.folders.PeekOrAdd(dir, open); raced {
			open = earlier
		}
	}
	return open()
}

// PolicyStatus is what is in force for a policy folder.
type PolicyStatus struct {
	// Dir is "" for the built-in defaults.
	Dir string `json:"dir"`
	// Layer is "org" for the organisation's policy, and otherwise "".
	Layer string `json:"layer,omitempty"`
	// Revision is "" when no policy has ever loaded, in which case every tool call is denied.
	Revision string   `json:"revision,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Error says, with file and line, why the folder does not load as it stands.
	Error string `json:"error,omitempty"`
}

// Reload rereads a folder, or with "" the engine's own, and returns its status. Edits take
// effect by themselves within rules.ReloadInterval; this is for callers that cannot wait.
func (e *Engine) Reload(dir string) PolicyStatus {
	dir = cmp.Or(dir, e.options.Policy)
	e.folder(dir).Reload()
	return e.policyStatus(dir)
}

// Policies returns the status of each folder in use.
func (e *Engine) Policies() []PolicyStatus {
	var all []PolicyStatus
	if org := e.orgStatus(); org != nil {
		all = append(all, describePolicy(org, PolicyStatus{Dir: e.options.Org.Name(), Layer: effects.OrgLayer}))
	}
	for _, dir := range e.folders.Keys() {
		all = append(all, e.policyStatus(dir))
	}
	return all
}

func (e *Engine) policyStatus(dir string) PolicyStatus {
	return describePolicy(e.folder(dir).Status(), PolicyStatus{Dir: dir})
}

func describePolicy(status *rules.Status, report PolicyStatus) PolicyStatus {
	if status.Policy != nil {
		report.Revision, report.Warnings = status.Policy.Revision, status.Policy.Warnings
	}
	if err := cmp.Or(status.Err, status.Stale); err != nil {
		report.Error = err.Error()
	}
	return report
}

func (e *Engine) orgStatus() *rules.Status {
	if e.options.Org == nil {
		return nil
	}
	return e.options.Org.Status()
}

// setupOf returns the settings for a tree. A project has no say under an organisation, or it could make that forget.
func (e *Engine) setupOf(dir string) *rules.Setup {
	status := e.orgStatus()
	if status == nil {
		status = e.folder(dir).Status()
	}
	if status.Policy == nil {
		return defaultSetup()
	}
	return &status.Policy.Setup
}

var defaultSetup = sync.OnceValue(func() *rules.Setup {
	defaults, err := rules.Compile(policyfile.Source{})
	if err != nil {
		return &rules.Setup{} // then no policy loads, and every decision says why
	}
	return &defaults.Setup
})
