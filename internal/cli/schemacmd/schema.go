// Package schemacmd is `fresnel schema`, which shows the schema registry and rebuilds it.
package schemacmd

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/cli/stateflag"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/schema/registry"
	"github.com/fresnel/fresnel/internal/state"
)

type options struct {
	state *stateflag.Flag
	table string
}

// New gives the command.
func New() *cobra.Command {
	o := new(options)
	cmd := &cobra.Command{
		Use:   "schema",
		Short: "Show the fields of each dataset and their history, or rebuild the registry",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say what to do: schema list, show, diff, export or rebuild")
		},
	}
	o.state = stateflag.Add(cmd)
	cmd.AddCommand(o.newList(), o.newShow(), o.newDiff(), o.newExport(), o.newRebuild())
	return cmd
}

func use(ctx context.Context, open func() (*state.Database, error), do func(*registry.Registry) error) error {
	db, err := open()
	if err != nil {
		return err
	}
	defer db.Close()
	r, err := registry.Open(ctx, db)
	if err != nil {
		return err
	}
	return do(r)
}

func (o *options) read(ctx context.Context) (snapshot *registry.Snapshot, err error) {
	err = use(ctx, o.state.Open, func(r *registry.Registry) error {
		snapshot = r.Snapshot()
		return nil
	})
	return snapshot, err
}

func (o *options) addTableFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.table, "table", "logs", "logs or spans")
}

// dataset reads the dataset that the first argument names, and the versions that the others do.
func (o *options) dataset(ctx context.Context, args []string) (key schema.Key, d *schema.Dataset, versions []int, err error) {
	snapshot, err := o.read(ctx)
	if err != nil {
		return key, nil, nil, err
	}
	key = schema.Key{Table: strings.ToLower(o.table), Name: args[0]}
	if d = snapshot.Datasets[key]; d == nil {
		return key, nil, nil, fmt.Errorf("the table %q has no dataset %q: `fresnel schema list` gives them all", key.Table, key.Name)
	}
	for _, arg := range args[1:] {
		n, err := strconv.Atoi(strings.TrimPrefix(strings.ToLower(arg), "v"))
		if err != nil || n < 0 || n > d.Latest() {
			return key, nil, nil, fmt.Errorf("found the version %q, want a number up to %d", arg, d.Latest())
		}
		versions = append(versions, n)
	}
	return key, d, versions, nil
}
