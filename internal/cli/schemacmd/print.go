package schemacmd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fresnel/fresnel/internal/cli/formatflag"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/tabular"
)

func (o *options) newList() *cobra.Command {
	columns := []tabular.Column{{Name: "dataset"}, {Name: "table"}, {Name: "version", Kind: tabular.Number}, {Name: "fields", Kind: tabular.Number}, {Name: "changed"}}
	return formatflag.Printing(&cobra.Command{Use: "list", Short: "List the datasets", Args: cobra.NoArgs}, columns,
		func(cmd *cobra.Command, _ []string) (rows [][]string, err error) {
			snapshot, err := o.read(cmd.Context())
			if err != nil {
				return nil, err
			}
			byName := func(a, b schema.Key) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Table, b.Table)) }
			for _, key := range slices.SortedFunc(maps.Keys(snapshot.Datasets), byName) {
				d := snapshot.Datasets[key]
				changed := d.Versions[len(d.Versions)-1].At.Format(time.RFC3339)
				rows = append(rows, []string{key.Name, key.Table, strconv.Itoa(d.Latest()), strconv.Itoa(d.Size()), changed})
			}
			return rows, nil
		})
}

var fieldColumns = []tabular.Column{
	{Name: "change"}, {Name: "field"}, {Name: "type"}, {Name: "column"}, {Name: "version", Kind: tabular.Number}, {Name: "since"},
}

// fieldRows lists what was added after one version, up to and including another.
func fieldRows(d *schema.Dataset, after, through int) (rows [][]string) {
	seen := map[schema.Path]bool{}
	for _, v := range d.Versions {
		for _, c := range v.Added {
			change := "new field"
			if seen[c.Path] {
				change = "new type"
			}
			if seen[c.Path] = true; after < v.Number && v.Number <= through {
				rows = append(rows, []string{change, c.Path.Dotted(), c.Type.String(), c.Name, strconv.Itoa(v.Number), v.At.Format(time.RFC3339)})
			}
		}
	}
	return rows
}

func (o *options) newShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show DATASET [VERSION]", Short: "List a dataset's fields", Args: cobra.RangeArgs(1, 2)}
	o.addTableFlag(cmd)
	return formatflag.Printing(cmd, fieldColumns[1:], func(cmd *cobra.Command, args []string) (rows [][]string, err error) {
		_, d, versions, err := o.dataset(cmd.Context(), args)
		if err != nil {
			return nil, err
		}
		for _, row := range fieldRows(d, 0, append(versions, d.Latest())[0]) {
			rows = append(rows, row[1:])
		}
		slices.SortFunc(rows, slices.Compare)
		return rows, nil
	})
}

func (o *options) newDiff() *cobra.Command {
	cmd := &cobra.Command{Use: "diff DATASET [FROM [TO]]", Short: "List what changed between two versions; by default, in the last", Args: cobra.RangeArgs(1, 3)}
	o.addTableFlag(cmd)
	return formatflag.Printing(cmd, fieldColumns, func(cmd *cobra.Command, args []string) ([][]string, error) {
		_, d, versions, err := o.dataset(cmd.Context(), args)
		if err != nil {
			return nil, err
		}
		between := []int{d.Latest() - 1, d.Latest()}
		if copy(between, versions); between[0] > between[1] {
			return nil, fmt.Errorf("give the earlier version first: %d, then %d", between[1], between[0])
		}
		return fieldRows(d, between[0], between[1]), nil
	})
}

func (o *options) newExport() *cobra.Command {
	cmd := &cobra.Command{Use: "export DATASET [VERSION]", Short: "Print a dataset's schema as Avro or JSON Schema", Args: cobra.RangeArgs(1, 2)}
	o.addTableFlag(cmd)
	format := cmd.Flags().String("format", "avro", "avro or json-schema")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		export := schema.Avro
		switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(*format)) {
		case "avro":
		case "jsonschema":
			export = schema.JSONSchema
		default:
			return fmt.Errorf("--format: found %q, want avro or json-schema", *format)
		}
		key, d, versions, err := o.dataset(cmd.Context(), args)
		if err != nil {
			return err
		}
		version := append(versions, d.Latest())[0]
		text, err := export(key, version, d.Between(0, version))
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", text)
		}
		return err
	}
	return cmd
}
