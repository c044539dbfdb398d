// Package hosts runs real coding agents, offline, against a scripted model. It needs Linux on x64,
// npm for the first run, git and unshare, and tmux for [Sandbox.Open].
//
//	func TestMain(m *testing.M) { os.Exit(hosts.Main(m, "./cmd/...")) }
//
//	func TestShell(t *testing.T) {
//		server := model.Start(t)
//		box := hosts.New(t, hosts.Codex, server.URL, hosts.Options{})
//		server.Play(model.Conversations{"lead": {model.Do(box.Shell("ls")), model.Say("Done.")}})
//		box.Run("[[lead]] List the files.")
//	}
//
// A host gets a network with nothing but loopback, a scratch home and none of the caller's environment.
package hosts
