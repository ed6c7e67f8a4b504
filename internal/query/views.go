package query

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/lake/format"
)

// views are the lake's tables as one query sees them.
type views struct {
	files   []localFile
	byTable map[string][]string // the paths that each view reads
	within  catalog.Range
	typed   typedColumns
}

// newViews starts each table with a file of no rows, which gives it its fixed columns, in
// order, whatever the lake holds.
func newViews(files []localFile, typed typedColumns, within catalog.Range, scratch string) (views, error) {
	v := views{files: files, byTable: map[string][]string{}, within: within, typed: typed}
	for _, table := range format.Tables {
		var empty bytes.Buffer
		if err := table.WriteEmpty(&empty); err != nil {
			return v, err
		}
		path := filepath.Join(scratch, table.Name+".parquet")
		if err := os.WriteFile(path, empty.Bytes(), 0o600); err != nil {
			return v, err
		}
		v.byTable[table.Name] = []string{path}
	}
	for i := range files {
		f := &files[i]
		// DuckDB takes every path for a pattern, and has no sound way to escape one.
		if strings.ContainsAny(filepath.ToSlash(f.path), `*?[\`) || !utf8.ValidString(f.path) {
			link := filepath.Join(scratch, fmt.Sprintf("%d.parquet", i))
			if err := os.Symlink(f.path, link); err != nil {
				return v, err
			}
			f.path = link
		}
		v.byTable[f.Partition.Table] = append(v.byTable[f.Partition.Table], f.path)
	}
	return v, nil
}

func (v views) paths() (all []string) {
	for _, paths := range v.byTable {
		all = append(all, paths...)
	}
	return all
}

// create makes the views, and the functions that find the named fields in them.
func (v views) create(db *database, fields []string) error {
	statements, read := fieldMacros(fields, v.typed.all())
	condition := "true"
	if !v.within.Since.IsZero() {
		condition += ` AND "time" >= ` + timeLiteral(v.within.Since)
	}
	if !v.within.Until.IsZero() {
		condition += ` AND "time" < ` + timeLiteral(v.within.Until)
	}
	for table, paths := range v.byTable {
		// A function is the same in every table, so each needs all the columns that it reads.
		selected := []string{"*"}
		for _, c := range read {
			null := fmt.Sprintf("NULL::%s AS %s", sqlType(c.Type), identifier(c.Name))
			if _, has := v.typed[table][c.Name]; !has && !slices.Contains(selected, null) {
				selected = append(selected, null)
			}
		}
		statements = append(statements, fmt.Sprintf(`CREATE VIEW %s AS SELECT %s FROM %s WHERE %s`, table, strings.Join(selected, ", "), scan(paths...), condition))
	}
	return db.exec(strings.Join(statements, ";"))
}

// scan turns Hive partitioning off: it would make a column of every key=value folder, even
// those above the lake.
func scan(paths ...string) string {
	return "read_parquet(" + listLiteral(paths) + ", union_by_name = true, hive_partitioning = false)"
}

// timeLiteral rounds up to the column's microseconds, which keeps both >= and < exact.
func timeLiteral(t time.Time) string {
	return fmt.Sprintf("make_timestamptz(%d::BIGINT)", t.Add(time.Microsecond-time.Nanosecond).UnixMicro())
}
