// Package lakeflag gives the commands that read a lake their --lake and --catalog flags.
package lakeflag

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/lake/iceberg"
	"github.com/fresnel/fresnel/internal/lake/store"
)

// Flag holds --lake and --catalog as they were typed.
type Flag struct {
	url     string
	catalog *Catalog
}

// Add puts the flags on a command.
func Add(cmd *cobra.Command) *Flag {
	f := &Flag{catalog: AddCatalog(cmd)}
	cmd.Flags().StringVar(&f.url, "lake", store.DefaultLake, "the lake: a folder, or an s3://, gs:// or azblob:// `URL`")
	return f
}

// URL is --lake as it was typed, which may hold secrets.
func (f *Flag) URL() string { return f.url }

// Open keeps a mistyped --lake from passing for a lake with no records. The caller closes the store.
func (f *Flag) Open(ctx context.Context, stderr io.Writer) (*iceberg.Lake, error) {
	config, err := f.catalog.Load(ctx, f.url)
	if err != nil {
		return nil, err
	}
	files, err := store.Open(ctx, f.url)
	if err != nil {
		return nil, err
	}
	lake := iceberg.New(files, config)
	if err := check(ctx, lake, stderr); err != nil {
		return nil, errors.Join(err, lake.Close())
	}
	return lake, nil
}

func check(ctx context.Context, lake store.Store, stderr io.Writer) error {
	if folder, ok := lake.LocalPath(""); ok {
		if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no lake at %s: give --lake the parquet exporter's url", folder)
		}
	}
	found, err := catalog.HasTables(ctx, lake)
	if err == nil && !found {
		_, err = fmt.Fprintf(stderr, "Note: %s holds no tables yet. New records show within the exporter's flush_interval; if they do not, check --lake.\n", lake)
	}
	return err
}
