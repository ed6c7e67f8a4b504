package dialect

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/source"
)

const (
	informationSchema = "information_schema"
	deepestNamespace  = 8
	describedAtOnce   = 8 // and never more than max_connections
)

// Schemas gives nested namespaces as a.b.
func (s spark) Schemas(ctx context.Context) ([]string, error) {
	catalog, err := names(ctx, s.Source, "SELECT current_catalog()")
	if err != nil {
		return nil, err
	}
	all, err := s.namespaces(ctx, "SHOW NAMESPACES")
	if err != nil {
		return nil, err
	}
	// Spark's own catalog and Unity Catalog have one level, which spares a statement for each namespace.
	if slices.Contains(catalog, "spark_catalog") || slices.Contains(all, informationSchema) {
		return slices.DeleteFunc(all, func(schema string) bool { return schema == informationSchema }), nil
	}
	for i := 0; i < len(all) && len(levelsOf(all[i])) < deepestNamespace; i++ {
		inner, err := s.namespaces(ctx, "SHOW NAMESPACES IN "+s.namespace(all[i]))
		if err != nil && !isOutOfSight(err) {
			return nil, fmt.Errorf("in %s: %w", all[i], err)
		}
		all = append(all, slices.DeleteFunc(inner, func(schema string) bool { return !strings.HasPrefix(schema, all[i]+".") })...)
	}
	return all, nil
}

func (s spark) namespaces(ctx context.Context, statement string) ([]string, error) {
	all, err := names(ctx, s.Source, statement)
	for i, name := range all {
		all[i] = schemaOf(levelsOf(name)...)
	}
	return all, err
}

var outOfSight = regexp.MustCompile(`SCHEMA_NOT_FOUND|NoSuchNamespace|PERMISSION|Forbidden|AccessControl`)

// isOutOfSight tells a namespace that is gone or forbidden from a metastore in trouble, whose tables
// must not seem to have been dropped.
func isOutOfSight(err error) bool { return source.IsFault(err) && outOfSight.MatchString(err.Error()) }

func (s spark) Tables(ctx context.Context, schemas []string) ([]Table, error) {
	all, err := s.readInformationSchema(ctx, schemas)
	if !source.IsFault(err) {
		return all, err
	}
	all = nil
	for _, schema := range schemas {
		tables, err := s.show(ctx, schema)
		if err != nil && !isOutOfSight(err) {
			return nil, fmt.Errorf("in %s: %w", schema, err)
		}
		all = append(all, tables...)
	}
	describing, ctx := errgroup.WithContext(ctx)
	describing.SetLimit(describedAtOnce)
	for i := range all {
		if all[i].Columns == nil {
			describing.Go(func() error { return s.describe(ctx, &all[i]) })
		}
	}
	return all, describing.Wait()
}

var unityKinds = map[string]string{"VIEW": "view", "MATERIALIZED_VIEW": "materialized view", "FOREIGN": "foreign table"}

// readInformationSchema gives a fault where the catalog has none.
func (s spark) readInformationSchema(ctx context.Context, schemas []string) ([]Table, error) {
	literal := func(schema string) string {
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(strings.Join(levelsOf(schema), ".")) + "'"
	}
	var all listing
	from, within := " FROM "+s.namespace(informationSchema), " WHERE table_schema IN ("+list(schemas, literal)+")"
	err := s.Query(ctx, "SELECT table_schema, table_name, table_type"+from+".tables"+within, func(row source.Row) {
		all.add(Table{Schema: schemaOf(row[0].String), Name: row[1].String, Kind: cmp.Or(unityKinds[row[2].String], "table")})
	})
	if err != nil {
		return nil, err
	}
	err = s.Query(ctx, "SELECT table_schema, table_name, column_name, full_data_type"+from+".columns"+within+" ORDER BY ordinal_position", func(row source.Row) {
		if t := all.find(schemaOf(row[0].String), row[1].String); t != nil {
			t.Columns = append(t.Columns, sparkColumn(row[2].String, row[3].String))
		}
	})
	return all.tables, err
}

// show lists a namespace's tables, with the columns of those that need no statement of their own.
func (s spark) show(ctx context.Context, schema string) ([]Table, error) {
	var all listing
	add := func(row source.Row, kind string) {
		name, isTemporary := row[1].String, row[2].String == "true"
		if t := all.find(schema, name); t != nil {
			t.Kind = kind
		} else if !isTemporary {
			all.add(Table{Schema: schema, Name: name, Kind: kind})
		}
	}
	err := s.Query(ctx, "SHOW TABLE EXTENDED IN "+s.namespace(schema)+" LIKE '*'", func(row source.Row) {
		add(row, "table")
		if t := all.find(schema, row[1].String); t != nil {
			t.Columns = shownColumns(row[3].String)
		}
	})
	if source.IsRefusal(err) { // it loads every table, and one may be broken
		err = s.Query(ctx, "SHOW TABLES IN "+s.namespace(schema), func(row source.Row) { add(row, "table") })
	}
	if err != nil {
		return nil, err
	}
	err = s.Query(ctx, "SHOW VIEWS IN "+s.namespace(schema), func(row source.Row) { add(row, "view") })
	if source.IsFault(err) { // not every catalog has views
		err = nil
	}
	return all.tables, err
}

var (
	shownColumn = regexp.MustCompile(`^ \|-- (.+): ([a-z_]+(?:\([0-9,]+\))?) \(nullable = (?:true|false)\)$`)
	shownTypes  = map[string]string{"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint"}
)

// shownColumns reads the tree in a table's description. It gives nil unless DESCRIBE is sure to say the
// same: not for nested types, nor for Delta, whose log is ahead of the metastore.
func shownColumns(information string) (columns []Column) {
	head, tree, _ := strings.Cut(information, "\nSchema: root\n")
	if strings.Contains(strings.ToLower(head), "\nprovider: delta") {
		return nil
	}
	for line := range strings.SplitSeq(strings.TrimRight(tree, "\n"), "\n") {
		match := shownColumn.FindStringSubmatch(line)
		if match == nil {
			return nil
		}
		c := sparkColumn(match[1], cmp.Or(shownTypes[match[2]], match[2]))
		if c.Class == Other && c.Type != "binary" {
			return nil
		}
		columns = append(columns, c)
	}
	return columns
}

// describe marks a table that cannot be described, so that it costs no other.
func (s spark) describe(ctx context.Context, t *Table) error {
	ended := false // a row with no type leads on to the partitions
	err := s.Query(ctx, "DESCRIBE TABLE "+s.from(*t), func(row source.Row) {
		if ended = ended || row[1].String == ""; !ended {
			t.Columns = append(t.Columns, sparkColumn(row[0].String, row[1].String))
		}
	})
	if source.IsFault(err) {
		t.Skip, err = err.Error(), nil
	}
	return err
}
