// Package backtestcmd is the command `fresnel backtest`.
package backtestcmd

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/anomaly"
	"github.com/fresnel/fresnel/internal/seriescsv"
	"github.com/fresnel/fresnel/internal/tabular"
)

type flags struct {
	detector anomaly.Options
	file     seriescsv.Options
}

// New returns the command.
func New() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "backtest FILE.csv",
		Short: "Show the bounds and alerts that a metric's history would have had",
		Long: fmt.Sprintf(`Run the table profiler's detector over a CSV file of times and values, of up to %d MiB.
For each row, in the file's order, print timestamp,value,lower,upper,alert. Bounds come from
earlier rows only, and are empty during the warm-up. alert is true where an incident opens.
With -, read standard input.`, seriescsv.MaxBytes>>20),
		Example: `  fresnel backtest orders.csv
  fresnel backtest --value-column "Null rate" --side above --sensitivity high export.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one CSV file, or - for standard input; got %d arguments", len(args))
			}
			return nil
		},
		SilenceUsage: true,
		RunE:         f.run,
	}
	set := cmd.Flags()
	set.StringVar((*string)(&f.detector.Sensitivity), "sensitivity", string(anomaly.Medium), "how narrow the bounds are, as a `LEVEL`: low, medium, high or highest")
	set.StringVar((*string)(&f.detector.Side), "side", string(anomaly.Both), "the `SIDE` on which values alert: both, above or below")
	set.StringVar(&f.file.TimeColumn, "time-column", "", "the `COLUMN` of times, by name or by position from 1")
	set.StringVar(&f.file.ValueColumn, "value-column", "", "the `COLUMN` of values, by name or by position from 1")
	set.StringVar((*string)(&f.file.DateOrder), "date-order", "", "the `ORDER` in dates such as 01/02/2024: dmy, mdy or ymd")
	set.StringVar((*string)(&f.file.Epoch), "epoch", "", "the `UNIT` of times that are numbers: s, ms, us or ns since 1970, or excel")
	set.StringVar((*string)(&f.file.Decimal), "decimal", "", "the decimal `MARK` in values such as 1.234: point or comma")
	return cmd
}

func (f *flags) run(cmd *cobra.Command, args []string) error {
	if err := f.validate(); err != nil {
		return err
	}
	name, in := "standard input", cmd.InOrStdin()
	if args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		name, in = args[0], file
	}
	rows, err := seriescsv.Read(in, f.file)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	verdicts := judge(rows, f.detector)
	if !slices.ContainsFunc(verdicts, isBounded) {
		cmd.PrintErrln("No row has bounds: the file ends within the warm-up, which takes 14 values and two days.")
	}
	return write(cmd.OutOrStdout(), rows, verdicts)
}

func (f *flags) validate() error {
	for _, flag := range []struct {
		name string
		err  error
	}{
		{"sensitivity", f.detector.Sensitivity.Validate()},
		{"side", f.detector.Side.Validate()},
		{"date-order", f.file.DateOrder.Validate()},
		{"epoch", f.file.Epoch.Validate()},
		{"decimal", f.file.Decimal.Validate()},
	} {
		if flag.err != nil {
			return fmt.Errorf("--%s: %w", flag.name, flag.err)
		}
	}
	return nil
}

// judge takes the rows in time order, and gives their verdicts in the file's order.
func judge(rows []seriescsv.Row, options anomaly.Options) []anomaly.Verdict {
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	// In a newest-first file, the lower of two rows with one time is the earlier.
	if slices.IsSortedFunc(rows, func(a, b seriescsv.Row) int { return b.Time.Compare(a.Time) }) &&
		rows[0].Time.After(rows[len(rows)-1].Time) {
		slices.Reverse(order)
	}
	slices.SortStableFunc(order, func(a, b int) int { return rows[a].Time.Compare(rows[b].Time) })

	detector := anomaly.New(options)
	verdicts := make([]anomaly.Verdict, len(rows))
	for _, i := range order {
		verdicts[i] = detector.Observe(anomaly.Point{Time: rows[i].Time, Value: rows[i].Value})
	}
	return verdicts
}

func isBounded(v anomaly.Verdict) bool { return !math.IsInf(v.Lower, 0) || !math.IsInf(v.Upper, 0) }

func write(out io.Writer, rows []seriescsv.Row, verdicts []anomaly.Verdict) error {
	w, err := tabular.NewWriter("csv", out)
	if err != nil {
		return err
	}
	err = w.Begin([]tabular.Column{{Name: "timestamp"}, {Name: "value"}, {Name: "lower"}, {Name: "upper"}, {Name: "alert"}})
	if err != nil {
		return err
	}
	for i, row := range rows {
		v := verdicts[i]
		err := w.Row([]tabular.Cell{
			{Text: row.TimeText},
			{Text: row.ValueText, Null: row.ValueText == ""},
			bound(v.Lower),
			bound(v.Upper),
			{Text: strconv.FormatBool(v.Alert)},
		})
		if err != nil {
			return err
		}
	}
	return w.End()
}

// bound is not rounded, so that a reader's comparison with the value agrees with ours.
func bound(value float64) tabular.Cell {
	if math.IsInf(value, 0) {
		return tabular.Cell{Null: true}
	}
	return tabular.Cell{Text: seriescsv.Format(value)}
}
