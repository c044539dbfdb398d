package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/engine"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
	"github.com/tmpolicy/tmpolicy/state"
)

func init() {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "sessions",
		GroupID: inspectGroup,
		Short:   "Draw the session graph",
		Example: `  tmpolicy sessions
  tmpolicy sessions --json | jq '.[] | select(.status == "running")'`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			sessions, err := loadSessions(cmd.Context())
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), sessions)
			case len(sessions) == 0:
				cmd.PrintErrln("tmpolicy: no sessions yet")
			}
			return drawTrees(cmd.OutOrStdout(), sessions)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of sessions")
	root.AddCommand(cmd)
}

// loadSessions reads the journal itself when there is no daemon, rather than leave one running.
func loadSessions(ctx context.Context) (sessions []engine.Session, err error) {
	if remote, err := client.FindRemote(); remote != nil {
		if err != nil {
			return nil, err
		}
		return remoteSessions(ctx, remote)
	}
	if err := askDaemon("GET", "/v1/sessions", &sessions); !errors.Is(err, client.ErrNoDaemon) {
		return sessions, err
	}
	dir, err := home.Find()
	if err != nil {
		return nil, err
	}
	unlock, err := daemon.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	e, err := engine.New(engine.Options{Home: string(dir), Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))})
	if err != nil {
		return nil, err
	}
	sessions, err = e.Sessions(ctx)
	return sessions, errors.Join(err, e.Close())
}

func remoteSessions(ctx context.Context, remote *client.Remote) (sessions []engine.Session, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	body, err := daemon.AskRemote(ctx, remote, http.MethodGet, "/v1/sessions", nil)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(body, &sessions)
	return sessions, err
}

var statusColors = map[state.Status]terminal.Color{
	state.Running: terminal.Green, state.Completed: terminal.Dim, state.Failed: terminal.Red, state.Cancelled: terminal.Yellow,
}

// drawTrees takes sessions in the order that the engine lists them.
func drawTrees(w io.Writer, sessions []engine.Session) error {
	palette, out := terminal.PaletteFor(w), bufio.NewWriter(w)
	lastChild, treeTokens := map[string]string{}, map[string]int64{}
	for _, session := range sessions {
		lastChild[session.Parent] = session.ID
		treeTokens[session.Root] += totalOf(session)
	}
	indents := map[string]string{}
	for _, session := range sessions {
		indent, hasParent := indents[session.Parent]
		branch, below := "├─ ", "│  "
		if !hasParent {
			branch, below = "", ""
		} else if lastChild[session.Parent] == session.ID {
			branch, below = "└─ ", "   "
		}
		indents[session.ID] = indent + below
		line := []string{
			indent + branch + palette.Paint(terminal.Bold, cmp.Or(session.Agent, session.Name, "(unnamed)")),
			palette.Paint(statusColors[session.Status], string(session.Status)),
			palette.Paint(terminal.Dim, session.ID),
		}
		detail := session.Description
		if session.Parent == "" {
			detail = strings.TrimSpace(session.Host + " " + session.Workspace)
		} else if len(session.Candidates) > 0 {
			detail = fmt.Sprintf("(one of %d spawns)", len(session.Candidates))
		}
		if detail != "" {
			line = append(line, terminal.Safe(detail))
		}
		if own := totalOf(session); own > 0 {
			models := strings.Join(slices.Sorted(maps.Keys(session.Tokens)), ", ")
			line = append(line, humanize.Comma(own)+" tokens"+terminal.Safe(strings.TrimSuffix(" on "+models, " on ")))
		}
		if all := treeTokens[session.ID]; all > totalOf(session) {
			line = append(line, "("+humanize.Comma(all)+" in the tree)")
		}
		fmt.Fprintln(out, strings.Join(line, "  "))
	}
	return out.Flush()
}

func totalOf(session engine.Session) (total int64) {
	for _, tokens := range session.Tokens {
		total += tokens.Total()
	}
	return total
}
