// Package formatflag gives the commands that print a few rows their --format flag.
package formatflag

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/tabular"
)

// Printing makes a command print rows, in the format that its flag says.
func Printing(cmd *cobra.Command, columns []tabular.Column, rows func(*cobra.Command, []string) ([][]string, error)) *cobra.Command {
	format := cmd.Flags().String("format", "table", "table, csv or json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out, err := tabular.NewWriter(*format, cmd.OutOrStdout())
		if err != nil {
			return fmt.Errorf("--format %w", err)
		}
		all, err := rows(cmd, args)
		if err != nil {
			return err
		}
		err = out.Begin(columns)
		for _, row := range all {
			var cells []tabular.Cell
			for _, text := range row {
				cells = append(cells, tabular.Cell{Text: text, Null: text == ""})
			}
			err = cmp.Or(err, out.Row(cells))
		}
		return errors.Join(err, out.End())
	}
	return cmd
}
