// Package profilecmd is `fresnel profile`.
package profilecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/source"
	"github.com/fresnel/fresnel/internal/tables/dialect"
	"github.com/fresnel/fresnel/internal/tables/profile"
)

// sourceVariable keeps a password off the command line.
const sourceVariable = "FRESNEL_SOURCE"

type flags struct {
	source, created  string
	include, exclude []string
	limits           source.Limits
	json, measure    bool
}

// New returns the command.
func New() *cobra.Command {
	f := flags{limits: source.DefaultLimits()}
	cmd := &cobra.Command{
		Use:   "profile --source URL",
		Short: "Sample a database's tables once, and say what is worth watching in each",
		Long:  "Does what the table_profiler receiver does first. It only reads, and keeps nothing.",
		Example: "  fresnel profile --source shop.db\n" +
			"  fresnel profile --source postgres://reader@db/shop --include 'sales.*' --measure --json",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.source, "source", "", "a postgres://, mysql:// or sc:// `URL`, or a SQLite file (default: $"+sourceVariable+")")
	flags.StringArrayVar(&f.include, "include", nil, "only the tables that match a `pattern`, such as sales or 'sales.order*'; may be repeated")
	flags.StringArrayVar(&f.exclude, "exclude", nil, "none of the tables that match a `pattern`; may be repeated")
	flags.StringVar(&f.created, "created-column", "", "the `column` that says when a row was made, or none (default: detected)")
	flags.IntVar(&f.limits.MaxConnections, "max-connections", f.limits.MaxConnections, "the most connections to the source")
	flags.DurationVar(&f.limits.QueryTimeout, "query-timeout", f.limits.QueryTimeout, "the longest that a query may take")
	flags.BoolVar(&f.measure, "measure", false, "also measure each suggested metric, over the days of the sample")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f *flags) run(cmd *cobra.Command) error {
	filter, err := f.filter()
	if err = errors.Join(err, f.limits.Check()); err != nil {
		return err
	}
	s, err := source.Open(cmp.Or(f.source, os.Getenv(sourceVariable)), f.limits)
	if err != nil {
		return fmt.Errorf("--source: %w", err)
	}
	defer s.Close()
	profiler, tables := profile.New(s), []dialect.Table(nil)
	err = profiler.Index(cmd.Context(), filter, func(_ []string, found []dialect.Table) error {
		tables = append(tables, found...)
		return nil
	})
	if err != nil && !errors.Is(err, source.ErrUnavailable) {
		err = fmt.Errorf("cannot list the tables of %s: %w", s, err)
	}
	if err != nil {
		return err
	}
	if len(tables) == 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "Note: %s has no table that this user can see and that the patterns leave. A pattern is schema.table or schema.\n", s)
	}
	hasCreated := func(t dialect.Table) bool { return profile.IndexOf(t.Columns, f.created) >= 0 }
	if f.created != "" && f.created != profile.NoCreationColumn && !slices.ContainsFunc(tables, hasCreated) {
		return fmt.Errorf("--created-column: no table has the column %q", f.created)
	}
	slices.SortFunc(tables, func(a, b dialect.Table) int {
		return cmp.Or(strings.Compare(a.Schema, b.Schema), strings.Compare(a.Name, b.Name))
	})
	reports, err := f.profileAll(cmd.Context(), profiler, tables, newBar(cmd.ErrOrStderr(), len(tables)))
	if err != nil {
		return err
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), reports)
	}
	return printText(cmd.OutOrStdout(), reports)
}

func (f *flags) filter() (filter profile.Filter, err error) {
	parse := func(texts []string) []profile.Pattern {
		patterns := make([]profile.Pattern, len(texts))
		for i, text := range texts {
			err = cmp.Or(err, patterns[i].UnmarshalText([]byte(text)))
		}
		return patterns
	}
	filter = profile.Filter{Include: parse(f.include), Exclude: parse(f.exclude)}
	return filter, err
}

func (f *flags) profileAll(ctx context.Context, p *profile.Profiler, tables []dialect.Table, bar *bar) ([]tableReport, error) {
	defer bar.clear()
	reports := make([]tableReport, len(tables))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(f.limits.MaxConnections)
	for i, t := range tables {
		group.Go(func() (err error) {
			defer bar.advance()
			reports[i], err = f.profile(ctx, p, t)
			return err
		})
	}
	return reports, group.Wait()
}

// profile gives an error only if no table could be read.
func (f *flags) profile(ctx context.Context, p *profile.Profiler, t dialect.Table) (tableReport, error) {
	found, err := p.Profile(ctx, t, f.created, time.Now())
	report := newReport(t, found, err)
	if err == nil && f.measure {
		end := found.Newest.Add(time.Second)
		span := profile.Span{From: end.Add(-profile.SampleSpan), To: end, Width: profile.SampleSpan, MostRows: profile.DefaultMostRows}
		if !found.Recent {
			found.Created = ""
		}
		metrics := found.Metrics(profile.Kinds)
		for i, m := range metrics {
			if m.Name == profile.NewValues {
				metrics[i].Known = found.Column(m.Column).Digests
			}
		}
		var measured *profile.Measurement
		measured, err = p.Measure(ctx, t, found, metrics, span)
		report.addFigures(measured, err)
	}
	if errors.Is(err, source.ErrUnavailable) || ctx.Err() != nil {
		return report, err
	}
	return report, nil
}
