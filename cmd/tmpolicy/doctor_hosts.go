package main

import (
	"os/exec"
	"slices"

	"github.com/tmpolicy/tmpolicy/adapters/host"
	"github.com/tmpolicy/tmpolicy/adapters/install"
	"github.com/tmpolicy/tmpolicy/internal/service/launch"
)

// checkHost fails for a host that is on this machine, or that the user named, unless it is governed in this folder.
func (d *doctor) checkHost(adapter host.Adapter, policy string, named bool) {
	settings, name := adapter.Install, adapter.Install.Name
	_, missing := exec.LookPath(adapter.Launch.Command)
	found, err := settings.Installed(".")
	switch repair := settings.Command("install", install.User); {
	case err != nil:
		d.report(findingFail, name, "%v", err)
	case len(found) > 0:
	case missing == nil || named:
		d.report(findingFail, name, "not governed here, except under `tmpolicy run`; run `%s`", repair)
	default:
		d.report(findingNote, name, "not on PATH, and not wired up; if you use it, run `%s`", repair)
	}
	if len(found) == 0 {
		return
	}

	// Without the host to ask, all that can be said of its trust is what it needs.
	notice, ungoverned := settings.Trust[found[0].Scope], error(nil)
	if file := settings.SwitchedOff("."); file != "" {
		notice, ungoverned = "", host.NoGate(shortPath(file))
	} else if missing == nil {
		notice, ungoverned = launch.Inspect(adapter, policy)
	}
	for _, wiring := range found {
		file, repair := shortPath(wiring.File), settings.Command("install", wiring.Scope)
		if _, err := exec.LookPath(wiring.Client[0]); err != nil {
			d.report(findingFail, name, "%s runs %s, which is missing; run `%s`", file, wiring.Client[0], repair)
		} else if !wiring.Current {
			d.report(findingFail, name, "%s differs from what this build installs, so a call may go unchecked; run `%s`", file, repair)
		} else if ungoverned == nil {
			d.report(findingOK, name, "%s\n%s", file, notice)
		}
	}
	if ungoverned != nil {
		d.report(findingFail, name, "%v", ungoverned)
	}
	covering := slices.DeleteFunc(found, func(wiring install.Wiring) bool { return !settings.CoversSubfolders(wiring.Scope) })
	if len(covering) == 0 {
		d.report(findingWarn, name, "%s", subfolderNotice(settings))
	} else if len(covering) > 1 {
		d.report(findingWarn, name, "one set of hooks is enough; run `%s`", settings.Command("uninstall", install.Project))
	}
}
