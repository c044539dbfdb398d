package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/policy/effects"
	"github.com/tmpolicy/tmpolicy/state"
)

const (
	ignoredNotice   = "%s belongs to another user, so it is not in force. To use it, name it in TMPOLICY_POLICY."
	unproxiedNotice = "this session began under `tmpolicy run`, which edited its requests. Without that, removed tools come back, " +
		"notes are lost, and the provider may refuse the earlier thinking. Calls are still checked. Quit, and resume it under `tmpolicy run`."
)

// Watched says that the host shows this hook's message to the human, if the session is a root.
func (s *Session) Watched() {
	s.call.watched = s.Identity.Session
}

// WithMessages adds what waits to be told to a hook's reply, if the host would show it.
func (c *Call) WithMessages(ctx context.Context, reply []byte) []byte {
	if c.watched == "" {
		return reply
	}
	notices := c.notices
	if c.Ignored != "" {
		notices = append(slices.Clip(notices), fmt.Sprintf(ignoredNotice, c.Ignored))
	}
	// The reply has been committed, so it goes out whatever happens here. The messages wait for the next hook.
	messages, err := c.Engine.Messages(ctx, c.watched, notices...)
	if err != nil || messages == nil {
		return reply
	}
	var lines []string
	for _, message := range messages {
		line := "tmpolicy: " + message.Text
		if message.Rule != "" && message.Rule != effects.PolicyRule {
			line += " (" + effects.RuleName(message.Rule, message.Layer) + ")"
		}
		lines = append(lines, terminal.Safe(line))
	}
	return c.Dialect.Tell(reply, strings.Join(lines, "\n"))
}

// noticeLostProxy has the user told when a conversation that the proxy changed goes on without it.
func (s *Session) noticeLostProxy(ctx context.Context) error {
	if s.call.Proxied {
		return nil
	}
	isLost := false
	err := s.call.Engine.Graph().Read(ctx, func(view *state.View) {
		// With a proxy that the user has set up by hand, hooks never know whether it is there.
		if session := view.Live(s.Identity.Session); session != nil && view.Root(session).Tree.Launched {
			talk := state.Conversations.Get(view, session, "")
			isLost = talk != nil && talk.Proxied && len(talk.Removed)+len(talk.Notes)+len(talk.Placed) > 0
		}
	})
	if isLost {
		s.call.notices = append(s.call.notices, unproxiedNotice)
	}
	return err
}
