package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fresnel/fresnel/internal/tables/dialect"
)

// query measures some metrics. An inner select gives each row's operands, under names of our own.
type query struct {
	*Profiler
	job

	operands selection
	hasUsers bool
	// Where percentiles come from ranks, they have selects of their own. MySQL copies every
	// column for each window function, and takes several times as long with the other operands there.
	ranked, ranks, percentiles selection
}

// selection is a select list that has each expression once.
type selection struct {
	prefix  string
	list    []string
	aliases map[string]string // by SQL
}

func (s *selection) alias(sql string) string {
	if s.aliases == nil {
		s.aliases = map[string]string{}
	}
	if s.aliases[sql] == "" {
		s.aliases[sql] = fmt.Sprintf("fresnel_%s%d", s.prefix, len(s.list))
		s.list = append(s.list, sql+" AS "+s.aliases[sql])
	}
	return s.aliases[sql]
}

// selectAfter gives a subquery of one more expression, and then the list.
func (s *selection) selectAfter(first, from string) string {
	return fmt.Sprintf("(SELECT %s FROM %s)", strings.Join(slices.Concat([]string{first}, s.list), ", "), from)
}

const windowAlias = "fresnel_window"

// leading is how many columns come before the metrics: the window, its rows and its newest row's time.
const leading = 3

func (p *Profiler) statement(j job, metrics []Metric, withCount bool) string {
	q := query{Profiler: p, job: j, ranks: selection{prefix: "rank"}, percentiles: selection{prefix: "percentile"}}
	window, rows, grouping := "0", fmt.Sprintf(" LIMIT %d", j.MostRows), ""
	results := []string{"0", "count(*)", "min(" + windowAlias + ")"}
	if j.isWindowed() {
		created := j.profile.Column(j.profile.Created).Column
		epoch := p.sql.Epoch.Of(p.instant(created))
		window = fmt.Sprintf("floor((%s - %d) / %d)", epoch, j.From.Unix(), int64(j.Width.Seconds()))
		rows, grouping = p.between(created, j.From, j.To), " GROUP BY "+windowAlias
		results = []string{windowAlias, "count(*)", "max(" + q.operands.alias(epoch) + ")"}
	} else if withCount {
		results[1] = "(SELECT count(*) FROM " + p.sql.From(j.table) + ")"
	}
	for _, m := range metrics {
		results = append(results, q.aggregate(m))
	}
	if q.hasUsers {
		q.operands.list = append(q.operands.list, "t.*")
	}
	window, rows = window+" AS "+windowAlias, p.sql.From(j.table)+" t"+rows
	from := q.operands.selectAfter(window, rows) + " t"
	if len(q.percentiles.list) > 0 {
		ranks := q.ranks.selectAfter("t.*", q.ranked.selectAfter(window, rows)+" t")
		percentiles := q.percentiles.selectAfter(windowAlias+" AS fresnel_of", ranks+" t GROUP BY "+windowAlias)
		from += " LEFT JOIN " + percentiles + " p ON fresnel_of = " + windowAlias
	}
	return fmt.Sprintf("SELECT %s FROM %s%s", strings.Join(results, ", "), from, grouping)
}

func (q *query) aggregate(m Metric) string {
	if m.SQL != "" {
		q.hasUsers = true
		return "(" + strings.TrimRight(m.SQL, "; \t\r\n") + "\n)" // it may end in a comment
	}
	operand, fraction := q.operand(q.profile.Column(m.Column), m.Name), fractions[m.Name]
	if fraction != "" && q.sql.Percentile == "" {
		value := q.ranked.alias(operand)
		rank := q.ranks.alias(q.sql.Rank.With(value, windowAlias))
		return "min(" + q.percentiles.alias(fmt.Sprintf("min(CASE WHEN %s >= %s THEN %s END)", rank, fraction, value)) + ")"
	}
	switch value := q.operands.alias(operand); {
	case m.Name == Mean:
		return q.sql.Mean.Of(value)
	case m.Name == Deviation:
		return q.sql.Deviation.Of(value)
	case m.Name == NewValues:
		known := slices.DeleteFunc(slices.Clone(m.Known), func(digest string) bool { return !isDigest(digest) })
		return q.sql.List.Of(fmt.Sprintf("CASE WHEN %[1]s NOT IN ('%[2]s') THEN %[1]s END", value, strings.Join(known, "', '")))
	case fraction != "":
		return q.sql.Percentile.With(value, fraction)
	default:
		return aggregates[m.Name].Of(value)
	}
}

func isDigest(text string) bool {
	return len(text) == digestLength && strings.Trim(text, "0123456789abcdef") == ""
}

// batches divides metrics only where a database's limits, or a suspect, demand it. There is always one.
func batches(syntax *dialect.Syntax, metrics []Metric) [][]Metric {
	all, ranked := [][]Metric{nil}, map[string]bool{}
	var suspects []Metric
	for _, m := range metrics {
		if m.Suspect {
			suspects = append(suspects, m)
			continue
		}
		needsRank := syntax.Percentile == "" && fractions[m.Name] != "" && !ranked[m.Column]
		if len(all[len(all)-1]) == syntax.MostAggregates || needsRank && len(ranked) == syntax.MostRanks {
			all, ranked = append(all, nil), map[string]bool{}
		}
		if all[len(all)-1] = append(all[len(all)-1], m); fractions[m.Name] != "" {
			ranked[m.Column] = true
		}
	}
	return slices.AppendSeq(all, slices.Chunk(suspects, syntax.MostAggregates))
}
