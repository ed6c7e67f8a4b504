// Package spoolcmd is `fresnel spool`, which looks into a Parquet exporter's spool and rescues it.
package spoolcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/lake/writer"
	"github.com/fresnel/fresnel/internal/spool"
)

// New gives the command.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "spool",
		Short: "Look into a lake writer's spool, or store what it holds",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say what to do: spool status, or spool drain")
		},
	}
	cmd.AddCommand(newStatus(), newDrain())
	return cmd
}

// find gives the spool that the arguments name, and its lake: "" if the spool does not say.
func find(args []string) (folder, lake string, err error) {
	folder = writer.DefaultSpool
	if len(args) > 0 {
		folder = args[0]
	}
	if filepath.Ext(filepath.Clean(folder)) == spool.OTLPFolderSuffix {
		return "", "", fmt.Errorf("%s belongs to a spool processor: to empty it, run a collector whose spool has that directory", folder)
	}
	lake, err = writer.Destination(disk.OS, folder)
	if !errors.Is(err, fs.ErrNotExist) {
		return folder, lake, err
	}
	// People copy just the segments off a dead machine.
	if segments, err := spool.List(disk.OS, folder); len(segments) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return folder, "", err
	}
	return "", "", fmt.Errorf("%s is not a spool: name the exporter's spool::directory", folder)
}

func describeRows(byTable map[string]int64) string {
	var total int64
	var parts []string
	for _, table := range format.Tables {
		if rows := byTable[table.Name]; rows > 0 {
			total += rows
			parts = append(parts, fmt.Sprintf("%s %d", table.Name, rows))
		}
	}
	if total == 0 {
		return "0 records"
	}
	return fmt.Sprintf("%d records (%s)", total, strings.Join(parts, ", "))
}
