package profile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fresnel/fresnel/internal/tables/dialect"
)

var (
	humps = regexp.MustCompile(`(\p{Ll}|\d)(\p{Lu})`)
	gaps  = regexp.MustCompile(`[^\pL\d]+`)
)

// snake spells "CreatedAt", "created at" and "_CREATED_AT" alike.
func snake(name string) string {
	return strings.Trim(gaps.ReplaceAllString(strings.ToLower(humps.ReplaceAllString(name, "${1}_$2")), "_"), "_")
}

var (
	idName = regexp.MustCompile(`(^|_)(id|uuid|guid|key|pk|fk|sk)$|^(id|pk|fk)_|^(user|order|customer|product|account|row)id$`)
	// A code is no quantity either, but may well repeat.
	codeName = regexp.MustCompile(`(^|_)(no|nr|number|code|zip|zipcode|postcode|phone)$`)
)

func isID(c dialect.Column) bool { return c.Key || idName.MatchString(snake(c.Name)) }

func isQuantity(c dialect.Column) bool { return !isID(c) && !codeName.MatchString(snake(c.Name)) }

// openEnded names what takes new values as time passes, however few two days may show.
var openEnded = regexp.MustCompile(`(^|_)((batch|run|load|date|dt|day|week|month|quarter|year|period)(_(id|key|sk|no|number))?|` +
	`(user|customer|client|account|order|invoice|session|request|trace|job)_?(id|uuid|key))$`)

const timeSuffix = `(_(at|on|time|date|datetime|timestamp|ts|dt|tstamp))?(_utc)?$`

// creationNames has the best first: a row cannot arrive later than the time at which it was loaded.
var creationNames = []*regexp.Regexp{
	regexp.MustCompile(`^(etl_|dw_|dbt_)?(loaded|load|ingested|ingest|ingestion|imported)` + timeSuffix),
	regexp.MustCompile(`^(row_|record_|date_|time_|sys_)?(created|create|creation|inserted|insert|added|createdat)` + timeSuffix),
	regexp.MustCompile(`^(event|received|occurred|logged|log|recorded|measured|observed|collected|sent|placed|posted)` + timeSuffix),
	regexp.MustCompile(`^(timestamp|ts|time|at|datetime|date|day|dt)$`),
}

// mostCandidates bounds the scans that are spent on columns with a good name and no times.
const mostCandidates = 3

// creationColumns gives those whose names suggest that they say when each row was made, the likeliest first.
func (p *Profiler) creationColumns(t dialect.Table) []dialect.Column {
	ranked := make([][]dialect.Column, len(creationNames)+1)
	for _, c := range t.Columns {
		if p.sql.Instant[c.Class] == "" {
			continue
		}
		name := snake(c.Name)
		// Where text or a number can be a time, a bare "load" or "sent" is still none.
		if c.Class != dialect.Time && c.Class != dialect.Date && !timeWord.MatchString(name) {
			continue
		}
		if rank := slices.IndexFunc(creationNames, func(r *regexp.Regexp) bool { return r.MatchString(name) }); rank >= 0 {
			ranked[rank] = append(ranked[rank], c)
		} else if rest, ok := strings.CutPrefix(name, strings.TrimSuffix(snake(t.Name), "s")); ok && afterOwnName.MatchString(rest) {
			ranked[len(creationNames)] = append(ranked[len(creationNames)], c)
		}
	}
	all := slices.Concat(ranked...)
	return all[:min(len(all), mostCandidates)]
}

// afterOwnName is what follows a table's name in invoices.invoice_date or orders.ordered_at.
var afterOwnName = regexp.MustCompile(`^(e?d)?_(at|on|time|date|timestamp|ts)$`)

var timeWord = regexp.MustCompile(`(^|_)(at|on|time|date|datetime|timestamp|ts|dt|created|createdat)(_|$)`)
