// Package tablescmd is `fresnel tables`, which shows what the table profiler knows and takes feedback on its alerts.
package tablescmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/cli/formatflag"
	"github.com/fresnel/fresnel/internal/cli/stateflag"
	"github.com/fresnel/fresnel/internal/tables/store"
	"github.com/fresnel/fresnel/internal/tabular"
	"github.com/fresnel/fresnel/internal/when"
)

type options struct{ state *stateflag.Flag }

// New gives the command.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tables",
		Short: "Show the table profiler's catalog and alerts, or give feedback on one. No source is queried",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say what to do: tables status, list, alerts or feedback")
		},
	}
	o := options{stateflag.Add(cmd)}
	cmd.AddCommand(o.newStatus(), o.newList(), o.newAlerts(), o.newFeedback())
	return cmd
}

func (o options) use(ctx context.Context, do func(*store.Store) error) error {
	db, err := o.state.Open()
	if err != nil {
		return err
	}
	defer db.Close()
	s, err := store.Open(ctx, db)
	if err != nil {
		return err
	}
	return do(s)
}

func (o options) printing(cmd *cobra.Command, columns []tabular.Column, read func(ctx context.Context, s *store.Store, add func(...string)) error) *cobra.Command {
	cmd.Args = cobra.NoArgs
	return formatflag.Printing(cmd, columns, func(cmd *cobra.Command, _ []string) (rows [][]string, _ error) {
		err := o.use(cmd.Context(), func(s *store.Store) error {
			return read(cmd.Context(), s, func(row ...string) { rows = append(rows, row) })
		})
		return rows, err
	})
}

// The state does not keep the error of a source that could not be read.
const noTables = "Note: no table_profiler has listed a table in this state. If one has run, its source could not be read or has none that it includes: " +
	"the collector's log has the cause, as does `fresnel profile --source URL`."

func (o options) newStatus() *cobra.Command {
	columns := []tabular.Column{{Name: "source"}, {Name: "status"}, {Name: "tables", Kind: tabular.Number}}
	cmd := &cobra.Command{Use: "status", Short: "Count each source's tables by status"}
	return o.printing(cmd, columns, func(ctx context.Context, s *store.Store, add func(...string)) error {
		tallies, err := s.Tallies(ctx)
		for _, t := range tallies {
			add(t.Source, string(t.Status), strconv.Itoa(t.Tables))
		}
		if err == nil && len(tallies) == 0 {
			cmd.PrintErrln(noTables)
		}
		return err
	})
}

func (o options) newList() *cobra.Command {
	columns := []tabular.Column{{Name: "source"}, {Name: "schema"}, {Name: "name"}, {Name: "status"}, {Name: "measured_to"}, {Name: "reason"}}
	return o.printing(&cobra.Command{Use: "list", Short: "List the tables, with why any table or metric is not measured"}, columns,
		func(ctx context.Context, s *store.Store, add func(...string)) error {
			return s.Entries(ctx, func(e store.Entry) error {
				reasons := []string{e.Reason}
				if a := e.Progress.Arrival; a.Lag > 0 {
					reasons = append(reasons, fmt.Sprintf("its rows arrive late, and are given %v", a.Delay+a.Lag))
				}
				for _, f := range e.Progress.Failed {
					reasons = append(reasons, f.String()+": "+f.Reason)
				}
				add(e.Source, e.Schema, e.Name, string(e.Status), spell(e.Progress.Cursor), strings.TrimPrefix(strings.Join(reasons, "; "), "; "))
				return nil
			})
		})
}

func (o options) newAlerts() *cobra.Command {
	cmd := &cobra.Command{Use: "alerts", Short: "List the alerts that are firing, or were lately"}
	resolved := cmd.Flags().String("resolved-within", "7d", "also list those that were resolved within this `duration`")
	columns := []tabular.Column{{Name: "id"}, {Name: "opened"}, {Name: "resolved"}, {Name: "feedback"}, {Name: "summary"}}
	return o.printing(cmd, columns, func(ctx context.Context, s *store.Store, add func(...string)) error {
		within, err := when.Duration(*resolved)
		if err != nil {
			return fmt.Errorf("--resolved-within %q %w", *resolved, err)
		}
		alerts, err := s.AlertsSince(ctx, time.Now().Add(-within))
		for _, a := range alerts {
			add(a.ID, spell(a.Opened), spell(a.Resolved), string(a.Feedback), a.Summary)
		}
		return err
	})
}

func (o options) newFeedback() *cobra.Command {
	return &cobra.Command{
		Use:   "feedback ID expected|real|none",
		Short: "Say that an alert's values are normal and should be learned, or are a fault and never should",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			feedback := anomaly.Feedback(strings.ToLower(args[1]))
			if feedback == "none" {
				feedback = ""
			}
			if err := feedback.Validate(); err != nil {
				return err
			}
			return o.use(cmd.Context(), func(s *store.Store) error { return s.GiveFeedback(cmd.Context(), strings.ToLower(args[0]), feedback) })
		},
	}
}

func spell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
