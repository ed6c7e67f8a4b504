package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fresnel/fresnel/internal/event"
	"github.com/fresnel/fresnel/internal/field"
	"github.com/fresnel/fresnel/internal/schema"
)

// fieldFunctions find a field wherever it lies. Each is a macro, written for one query from the
// names that it asks for and the columns that its files have.
var fieldFunctions = []struct {
	name, root string
	numeric    bool
}{
	{"attr", schema.InAttributes, false},
	{"attr_num", schema.InAttributes, true},
	{"res", schema.InResource, false},
	{"res_num", schema.InResource, true},
}

// fieldMacros gives the statements that define the functions, and the typed columns that they read.
func fieldMacros(names []string, columns []schema.Column) (statements []string, read []schema.Column) {
	for _, function := range fieldFunctions {
		// The body names columns of whichever table the call is in. DuckDB allows that once it has met
		// an expression of the parameter, whose type it cannot know yet.
		plain, qualified := `CASE WHEN __name || '' IS NULL THEN NULL`, `CASE WHEN __name || '' IS NULL THEN NULL`
		for _, name := range names {
			f := finder{columns: columns, numeric: function.numeric}
			plain += fmt.Sprintf(" WHEN __name = %s THEN %s", literal(name), f.find(function.root, name))
			read, f.table = append(read, f.read...), "__table."
			qualified += fmt.Sprintf(" WHEN __name = %s THEN %s", literal(name), f.find(function.root, name))
		}
		// The second form, attr(logs, 'x'), is for joins.
		statements = append(statements, fmt.Sprintf("CREATE MACRO %s(__name) AS %s END, (__table, __name) AS %s END", function.name, plain, qualified))
	}
	return statements, read
}

// finder writes the expression for one field.
type finder struct {
	columns []schema.Column
	numeric bool
	table   string // goes before each column
	read    []schema.Column
}

func (f *finder) find(root, name string) string {
	places := f.in(root, name)
	// A pod is described in Fluent's map or in the resource, as the receiver was told.
	if alias := field.NewRef(name).Alias(); alias != "" {
		places = append(places, f.in(root, alias)...)
		other := map[string]string{schema.InAttributes: schema.InResource, schema.InResource: schema.InAttributes}[root]
		places = slices.Concat(places, f.in(other, name), f.in(other, alias))
	}
	return "coalesce(" + strings.Join(places, ", ") + ")"
}

// in gives each place in the attributes or the resource: typed columns, and then the JSON.
func (f *finder) in(root, name string) (places []string) {
	var parts []string
	for _, c := range f.columns {
		below, found := below(c.Path.Keys(), root, name)
		column := f.table + identifier(c.Name)
		switch {
		case !found || f.numeric && (len(below) > 0 || c.Type.IsList() || c.Type == schema.Bool):
			continue
		case len(below) > 0:
			value := column
			for _, key := range slices.Backward(below) {
				value = fmt.Sprintf("json_object(%s, %s)", literal(key), value)
			}
			parts = append(parts, fmt.Sprintf("CASE WHEN %s IS NULL THEN '{}' ELSE %s END", column, value))
		case c.Type.IsList():
			places = append(places, "to_json("+column+")::VARCHAR")
		case c.Type == schema.Double && !f.numeric:
			places = append(places, fmt.Sprintf("replace(replace(replace(%s::VARCHAR, 'nan', 'NaN'), 'inf', 'Infinity'), 'e+', 'e')", column))
		default:
			places = append(places, f.cast(column))
		}
		f.read = append(f.read, c)
	}
	rest := fmt.Sprintf("list_any_value(json_extract_string(%s%s, %s))", f.table, root, listLiteral(pointers(root, name)))
	if len(parts) > 0 {
		// The field is a map, some of whose members have columns: put it together again.
		whole := fmt.Sprintf("json_merge_patch(CASE WHEN starts_with(%[1]s, '{') THEN coalesce(TRY_CAST(%[1]s AS JSON), '{}') ELSE '{}' END, %s)", rest, strings.Join(parts, ", "))
		places = append(places, "nullif("+whole+"::VARCHAR, '{}')")
	}
	// JSON spells NaN and the infinities as objects.
	return append(places, f.cast(`regexp_replace(`+rest+`, '^\{"\$double":"(.*)"\}$', '\1')`))
}

func (f *finder) cast(value string) string {
	if f.numeric {
		return "TRY_CAST(" + value + " AS DOUBLE)"
	}
	return value + "::VARCHAR"
}

// below reports whether a path's first keys spell a name, and gives the keys after those.
func below(keys []string, root, name string) ([]string, bool) {
	for n := 2; n <= len(keys) && keys[0] == root; n++ {
		if strings.Join(keys[1:n], ".") == name {
			return keys[n:], true
		}
	}
	return nil, false
}

// mostSplits is how many of a name's dots may each be a level or part of a key. Later ones go together.
const mostSplits = 6

// pointers gives a JSON pointer for each way to read a name's dots, with the name as one key first.
func pointers(root, name string) (all []string) {
	words := strings.Split(strings.NewReplacer("~", "~0", "/", "~1").Replace(name), ".")
	for levels := range 1 << min(len(words)-1, mostSplits) {
		pointer := "/" + words[0]
		for i, word := range words[1:] {
			pointer += [...]string{".", "/"}[levels>>min(i, mostSplits-1)&1] + word
		}
		all = append(all, pointer)
	}
	if root == schema.InAttributes {
		for _, pointer := range slices.Clone(all) {
			all = append(all, "/"+event.SchemaValues+pointer)
		}
	}
	return all
}

func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func sqlType(t schema.Type) string {
	name := [...]string{schema.String: "VARCHAR", schema.Int: "BIGINT", schema.Double: "DOUBLE", schema.Bool: "BOOLEAN"}[t.Scalar()]
	if t.IsList() {
		return name + "[]"
	}
	return name
}
