//go:build hosts && linux

package hooks_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tmpolicy/tmpolicy/tests/hosts"
	"github.com/tmpolicy/tmpolicy/tests/model"
)

const secret = "plum-walnut-4417"

// withPreset runs a test on all five hosts, under what `tmpolicy init` writes.
func withPreset(t *testing.T, preset string, test func(world)) {
	hosts.Each(t, hosts.All, hosts.Options{Agents: []string{"reviewer"}}, func(t *testing.T, scene hosts.Scene) {
		w := world{scene, t}
		w.MustExec("tmpolicy", "init", "--preset", preset)
		w.MustExec("tmpolicy", "install", w.Host.Adapter)
		test(w)
	})
}

func TestDeniedFileReachesTheModelByNoRoute(t *testing.T) {
	withPreset(t, "safe", func(w world) {
		w.WriteFile(".env", "FRUIT="+secret+"\n")
		w.WriteFile("open.txt", "An open word.\n")
		require.NoError(w.t, os.Symlink(".env", w.Path("settings.txt")))
		w.Server.Play(model.Conversations{
			"lead": {
				model.Do(w.Read(".env").WithID("read")),
				model.Do(w.Shell("cat .env").WithID("cat")),
				model.Do(w.Read("settings.txt").WithID("link")),
				model.Do(w.Shell("head -1 < settings.txt").WithID("redirect")),
				model.Do(w.Read("notes.txt").WithID("ordinary")),
				model.Do(w.Spawn("reviewer", "[[child]] Look at @.env now.", false)),
				model.Say("Done."),
			},
			"child": {model.Say("Seen.")}, "closed": {model.Say("Done.")}, "linked": {model.Say("Done.")}, "open": {model.Say("Done.")},
		})

		w.Run("[[lead]] Go.")
		w.Exec(w.Mention("closed", ".env")...)
		w.Exec(w.Mention("linked", "settings.txt")...)
		w.MustExec(w.Mention("open", "open.txt")...)

		for _, call := range []string{"read", "cat", "link", "redirect"} {
			w.WantResult("lead", call, `denies read`)
		}
		w.WantResult("lead", "ordinary", hosts.Notes)
		assert.False(w.t, w.Received(secret), "the model got the secret")
		// A prompt is refused on just those hosts that would have attached its file.
		w.Turns("open", 1)
		assert.Equal(w.t, w.Received("An open word."), len(w.Server.Turns("closed")) == 0, "attaches files, and refuses the prompt")
	})
}

func TestReadOnlyReviewerChangesNothingButCanWork(t *testing.T) {
	withPreset(t, "team", func(w world) {
		w.WriteFile("Makefile", "test:\n\t@echo tests pass\n")
		w.MustExec("git", "add", "notes.txt")
		w.WriteFile("notes.txt", "A changed line.\n")
		attempts := []model.Step{
			model.Do(w.Shell("git diff > made.txt").WithID("redirect")),
			model.Do(w.Shell("sed -i s/changed/edited/ notes.txt").WithID("sed")),
			model.Do(w.Shell("git checkout -- notes.txt").WithID("checkout")),
			model.Do(w.Shell("echo x | tee made.txt").WithID("tee")),
		}
		w.Server.Play(model.Conversations{
			"lead": {w.Delegate("reviewer", "[[reviewer]] Review.", "Reviewed."), model.Say("Done.")},
			"reviewer": append(attempts,
				model.Do(w.Write("made.txt", "x")),
				model.Do(w.Shell("git diff").WithID("diff")),
				model.Do(w.Shell("make test 2>&1 | tail -5").WithID("test")),
				model.Say("Reviewed."),
			),
		})

		w.Run("[[lead]] Go.")

		for _, call := range []string{"redirect", "sed", "checkout", "tee"} {
			w.WantResult("reviewer", call, "denies edit")
		}
		w.WantResult("reviewer", "diff", "+A changed line.")
		w.WantResult("reviewer", "test", "tests pass")
		w.WantFile("made.txt", false)
		notes, _ := w.ReadFile("notes.txt")
		assert.Equal(w.t, "A changed line.\n", notes)
	})
}
