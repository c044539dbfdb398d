package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tmpolicy/tmpolicy/internal/audit/decisionlog"
	"github.com/tmpolicy/tmpolicy/internal/audit/inspect"
	"github.com/tmpolicy/tmpolicy/internal/base/home"
	"github.com/tmpolicy/tmpolicy/internal/base/terminal"
	"github.com/tmpolicy/tmpolicy/internal/service/client"
	"github.com/tmpolicy/tmpolicy/internal/service/daemon"
)

func init() {
	var (
		options logOptions
		filter  inspect.Filter
		limit   uint16
	)
	cmd := &cobra.Command{
		Use:     "log",
		GroupID: inspectGroup,
		Short:   "List recent decisions, with their ids",
		Example: `  tmpolicy log
  tmpolicy log --gates --since 1h
  tmpolicy log --session ses_d29f04 -n 100 --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			decisions, err := readLog(cmd, options, func(log *decisionlog.Reader) ([]inspect.Decision, error) {
				return inspect.Recent(log, filter, int(limit))
			})
			switch {
			case err != nil:
				return err
			case options.asJSON:
				return printJSON(cmd.OutOrStdout(), decisions)
			case len(decisions) == 0:
				cmd.PrintErrln("tmpolicy:", errNoDecisions)
			}
			printerFor(cmd).Decisions(decisions)
			return nil
		},
	}
	options.addTo(cmd, "print an array of decisions")
	cmd.Flags().StringVar(&filter.Session, "session", "", "only the decisions of the session with this `ID`")
	cmd.Flags().BoolVar(&filter.Gates, "gates", false, "only calls that were denied or held for approval, or would be but for shadow mode")
	cmd.Flags().Uint16VarP(&limit, "limit", "n", 20, "list the last `N`")
	root.AddCommand(cmd)
}

var errNoDecisions = errors.New("the log has no such decisions")

// logOptions are the flags of every command that goes through the log.
type logOptions struct {
	since  moment
	asJSON bool
}

func (o *logOptions) addTo(cmd *cobra.Command, jsonUsage string) {
	cmd.Flags().Var(&o.since, "since", "leave out what came before this `TIME`: 90m, 12h, 7d, 2027-01-31 or an RFC 3339 time")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, jsonUsage)
}

// moment is a flag that takes a time, or how long ago.
type moment struct{ at time.Time }

func (*moment) String() string { return "" }

func (*moment) Type() string { return "time" }

func (m *moment) Set(text string) (err error) {
	digits, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(digits, 10, 16); err == nil && inDays {
		m.at = time.Now().AddDate(0, 0, -int(days))
		return nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		m.at = time.Now().Add(-ago)
		return nil
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.RFC3339} {
		if m.at, err = time.ParseInLocation(layout, text, time.Local); err == nil {
			return nil
		}
	}
	return errors.New("write it as 90m, 12h, 7d, 2027-01-31 or 2027-01-31T09:00:00Z")
}

// flushLog has any daemon write out what it has decided, and reports whether there is one.
func flushLog() (isRunning bool, _ error) {
	err := askDaemon("POST", daemon.FlushPath, &struct{}{})
	if errors.Is(err, client.ErrNoDaemon) {
		return false, nil
	}
	return true, err
}

// readLog gives a function the log as it is now, and tells of progress and of damage.
func readLog[T any](cmd *cobra.Command, options logOptions, read func(*decisionlog.Reader) (T, error)) (result T, err error) {
	dir, err := home.Find()
	if err != nil {
		return result, err
	}
	if _, err := flushLog(); err != nil {
		cmd.PrintErrln("tmpolicy: the last few decisions may be missing:", terminal.Safe(err.Error()))
	}
	log, meter := &decisionlog.Reader{Dir: decisionlog.In(dir), Since: options.since.at}, progress{cmd: cmd, started: time.Now()}
	if terminal.Is(cmd.ErrOrStderr()) {
		log.Progress = meter.show
	}
	result, err = read(log)
	if meter.clear(); log.Damaged > 0 {
		cmd.PrintErrf("tmpolicy: lines of %s that are damaged, and left out: %d\n", terminal.Safe(string(log.Dir)), log.Damaged)
	}
	return result, err
}

// progress keeps one line of a terminal up to date, once there has been time to wonder.
type progress struct {
	cmd     *cobra.Command
	started time.Time
	percent int
	line    string
}

func (p *progress) show(share float64) {
	if percent := int(100 * share); percent != p.percent {
		if p.percent = percent; time.Since(p.started) > 300*time.Millisecond {
			p.line = fmt.Sprintf("tmpolicy: going through the log, %d%%", percent)
			p.cmd.PrintErr("\r" + p.line)
		}
	}
}

func (p *progress) clear() {
	if p.line != "" {
		p.cmd.PrintErr("\r" + strings.Repeat(" ", len(p.line)) + "\r")
	}
}

func printerFor(cmd *cobra.Command) inspect.Printer {
	return inspect.Printer{Out: cmd.OutOrStdout(), Palette: terminal.PaletteFor(cmd.OutOrStdout())}
}
