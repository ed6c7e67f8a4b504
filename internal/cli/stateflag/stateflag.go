// Package stateflag gives the commands that use the state database their --state flag.
package stateflag

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/state"
)

// variable keeps a password off the command line.
const variable = "FRESNEL_STATE"

// Flag holds --state as it was typed.
type Flag struct{ typed string }

// Add puts the flag on a command and its subcommands.
func Add(cmd *cobra.Command) *Flag {
	f := &Flag{}
	cmd.PersistentFlags().StringVar(&f.typed, "state", "", "the state extension's `URL` (default: $"+variable+", or "+state.DefaultURL+")")
	return f
}

func (f *Flag) url() string { return cmp.Or(f.typed, os.Getenv(variable), state.DefaultURL) }

// Create opens the database, and makes its file if there is none. The caller closes it.
func (f *Flag) Create() (*state.Database, error) {
	db, err := state.Open(f.url())
	if err != nil {
		return nil, fmt.Errorf("--state: %w", err)
	}
	return db, nil
}

// Open keeps a mistyped path from passing for an empty database.
func (f *Flag) Open() (*state.Database, error) {
	if path, isFile := state.File(f.url()); isFile && state.CheckURL(path) == nil {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no state database at %s: give --state the state extension's url", path)
		}
	}
	return f.Create()
}
