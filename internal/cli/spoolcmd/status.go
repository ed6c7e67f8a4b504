package spoolcmd

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/cli"
	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/lake/writer"
	"github.com/fresnel/fresnel/internal/spool"
)

func newStatus() *cobra.Command {
	return &cobra.Command{
		Use:   "status [DIRECTORY]",
		Short: "Say what waits in a spool. Status 1 if any of it is damaged",
		Args:  cobra.MaximumNArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return status(cmd.OutOrStdout(), args) },
	}
}

func status(out io.Writer, args []string) error {
	folder, lake, err := find(args)
	if err != nil {
		return err
	}
	state := "none"
	if inUse, err := spool.InUse(disk.OS, folder); err != nil {
		state = "unknown: " + err.Error() // as on a disk that is mounted read-only
	} else if inUse {
		state = "running"
	}
	contents, err := writer.Inspect(disk.OS, folder)
	if err != nil {
		return err
	}
	lake, _, _ = strings.Cut(lake, "?") // a query may hold secrets
	fmt.Fprintf(out, "spool:    %s\nlake:     %s\nwriter:   %s\nwaiting:  %s\nsegments: %d, %s\n",
		folder, cmp.Or(lake, "unknown"), state, describeRows(contents.Rows), contents.Segments, bytesize.Size(contents.Bytes))
	for _, damage := range contents.Damage {
		fmt.Fprintf(out, "damaged:  %v\n", damage)
	}
	if len(contents.Damage) > 0 {
		return cli.ErrFound
	}
	return nil
}
