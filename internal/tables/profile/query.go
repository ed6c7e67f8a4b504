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

	operands, ranks, aggregates []string
	aliases                     map[string]string // by SQL
	hasUsers                    bool
}

const windowAlias = "fresnel_window"

// leading is how many columns come before the metrics: the window, its rows and its newest row's time.
const leading = 3

func (p *Profiler) statement(j job, metrics []Metric, withCount bool) string {
	q := query{Profiler: p, job: j, aliases: map[string]string{}}
	rows, grouping := fmt.Sprintf(" LIMIT %d", j.MostRows), ""
	if created := j.profile.Column(j.profile.Created); j.isWindowed() {
		epoch := p.sql.Epoch.Of(p.instant(created.Column))
		q.operands = []string{fmt.Sprintf("floor((%s - %d) / %d) AS %s", epoch, j.From.Unix(), int64(j.Width.Seconds()), windowAlias)}
		q.aggregates = []string{windowAlias, "count(*)", "max(" + q.alias(&q.operands, epoch) + ")"}
		rows, grouping = p.between(created.Column, j.From, j.To), " GROUP BY "+windowAlias
	} else {
		q.operands = []string{"0 AS " + windowAlias}
		if q.aggregates = []string{"0", "count(*)", "min(" + windowAlias + ")"}; withCount {
			q.aggregates[1] = "(SELECT count(*) FROM " + p.sql.From(j.table) + ")"
		}
	}
	for _, m := range metrics {
		q.aggregates = append(q.aggregates, q.aggregate(m))
	}
	if q.hasUsers {
		q.operands = append(q.operands, "t.*")
	}
	from := fmt.Sprintf("(SELECT %s FROM %s t%s) t", strings.Join(q.operands, ", "), p.sql.From(j.table), rows)
	if len(q.ranks) > 0 {
		from = fmt.Sprintf("(SELECT t.*, %s FROM %s) t", strings.Join(q.ranks, ", "), from)
	}
	return fmt.Sprintf("SELECT %s FROM %s%s", strings.Join(q.aggregates, ", "), from, grouping)
}

func (q *query) alias(in *[]string, sql string) string {
	if q.aliases[sql] == "" {
		q.aliases[sql] = fmt.Sprintf("fresnel_%d", len(q.aliases))
		*in = append(*in, sql+" AS "+q.aliases[sql])
	}
	return q.aliases[sql]
}

func (q *query) aggregate(m Metric) string {
	if m.SQL != "" {
		q.hasUsers = true
		return "(" + strings.TrimRight(m.SQL, "; \t\r\n") + "\n)" // it may end in a comment
	}
	value := q.alias(&q.operands, q.operand(q.profile.Column(m.Column), m.Name))
	switch fraction := fractions[m.Name]; {
	case m.Name == Mean:
		return q.sql.Mean.Of(value)
	case m.Name == Deviation:
		return q.sql.Deviation.Of(value)
	case m.Name == NewValues:
		known := slices.DeleteFunc(slices.Clone(m.Known), func(digest string) bool { return !isDigest(digest) })
		return q.sql.List.Of(fmt.Sprintf("CASE WHEN %[1]s NOT IN ('%[2]s') THEN %[1]s END", value, strings.Join(known, "', '")))
	case fraction == "":
		return aggregates[m.Name].Of(value)
	case q.sql.Percentile != "":
		return q.sql.Percentile.With(value, fraction)
	default:
		return fmt.Sprintf("min(CASE WHEN %s >= %s THEN %s END)", q.alias(&q.ranks, q.sql.Rank.With(value, windowAlias)), fraction, value)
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
