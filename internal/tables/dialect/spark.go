package dialect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fresnel/fresnel/internal/source"
)

type spark struct{ *source.Source }

// Syntax gives the same figures with ANSI mode on or off.
func (s spark) Syntax() *Syntax {
	return &Syntax{
		Quote:          backticks,
		From:           s.from,
		MostAggregates: 300, // each count(DISTINCT) makes another copy of every row

		Present: "CASE WHEN %[1]s IS NOT NULL THEN 1 END",
		// The way through bytes drops a collation, and try_cast never spells a decimal with an exponent.
		Text:   "CAST(CAST(try_cast(%[1]s AS STRING) AS BINARY) AS STRING)",
		Exact:  "%[1]s",
		Length: "length(%[1]s)",
		Match:  "%[1]s RLIKE '%[2]s(?!(?s:.))'", // Java's $ would allow a line break after it
		Digest: "sha2(%[1]s, 256)",
		Finite: map[Class]Template{
			Integer: "CAST(%[1]s AS DOUBLE)",
			Decimal: "CAST(%[1]s AS DOUBLE)",
			Float:   "CASE WHEN abs(%[1]s) < double('inf') THEN CAST(%[1]s AS DOUBLE) END", // NaN is above infinity
		},
		Instant:     map[Class]Template{Time: "%[1]s", Date: "%[1]s"},
		TimeLiteral: timestamp,
		Epoch:       "unix_seconds(try_cast(%[1]s AS TIMESTAMP))",

		Mean:      scaled("avg"),
		Deviation: scaled("stddev_pop"),
		// Within 0.01% of the rank. An exact one would hold every distinct value in one executor's memory.
		Percentile: "percentile_approx(%[1]s, %[2]s, 10000)",
		List:       "substr(concat_ws(',', collect_set(%[1]s)), 1, 4096)",
	}
}

var sparkClasses = map[string]Class{
	"string": Text, "varchar": Text, "char": Text,
	"tinyint": Integer, "smallint": Integer, "int": Integer, "bigint": Integer,
	"decimal": Decimal, "float": Float, "double": Float, "boolean": Boolean,
	"timestamp": Time, "timestamp_ntz": Time, "date": Date,
}

// sparkColumn takes a type as DESCRIBE spells it, such as decimal(9,2) or string collate UTF8_LCASE.
func sparkColumn(name, declared string) Column {
	family, _, _ := strings.Cut(strings.ToLower(declared), " ")
	family, _, _ = strings.Cut(family, "(")
	if class, ok := sparkClasses[family]; ok {
		return Column{Name: name, Type: declared, Class: class}
	}
	return Column{Name: name, Type: declared, Class: Other}
}

var backticks = doubling("`")

func (s spark) from(t Table) string { return s.namespace(t.Schema) + "." + backticks(t.Name) }

// namespace names the catalog where it can, as Spark takes a first part that is some catalog's name for that.
func (s spark) namespace(schema string) string {
	levels := levelsOf(schema)
	if s.Catalog() != "" {
		levels = slices.Insert(levels, 0, s.Catalog())
	}
	for i, level := range levels {
		levels[i] = backticks(level)
	}
	return strings.Join(levels, ".")
}

// schemaOf joins the levels of a namespace with dots. It quotes only what levelsOf would misread.
func schemaOf(levels ...string) string {
	spelled := slices.Clone(levels)
	for i, level := range levels {
		if strings.ContainsAny(level, ".`") {
			spelled[i] = backticks(level)
		}
	}
	return strings.Join(spelled, ".")
}

var namespaceLevel = regexp.MustCompile("`((?:[^`]|``)*)`|([^.]+)")

func levelsOf(schema string) (levels []string) {
	for _, match := range namespaceLevel.FindAllStringSubmatch(schema, -1) {
		levels = append(levels, strings.ReplaceAll(match[1], "``", "`")+match[2])
	}
	return levels
}
