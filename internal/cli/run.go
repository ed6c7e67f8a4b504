// Package cli turns a Collector into a command with subcommands and Fresnel's exit statuses.
package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"go.opentelemetry.io/collector/otelcol"
)

// ErrFound is returned by a check that ran well and found something. It gives exit status 1.
var ErrFound = errors.New("the check found problems")

// Run runs the command line. The generated main exits with status 1 for any error that it is
// given, so every other failure exits here, with status 2.
func Run(set otelcol.CollectorSettings, subcommands ...*cobra.Command) error {
	root := otelcol.NewCommand(set)
	root.AddCommand(subcommands...)
	err := root.Execute()
	if err != nil && !errors.Is(err, ErrFound) {
		os.Exit(2)
	}
	return err
}
