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

var idName = regexp.MustCompile(`(^|_)(id|uuid|guid|key|pk|fk|sk|no|nr|number|code|zip|zipcode|postcode|phone)$|^(id|pk|fk)_|^(user|order|customer|product|account|row)id$`)

func isID(c dialect.Column) bool { return c.Key || idName.MatchString(snake(c.Name)) }

const timeSuffix = `(_(at|on|time|date|datetime|timestamp|ts|dt|tstamp))?(_utc)?$`

// creationNames has the best first: a row cannot arrive later than the time at which it was loaded.
var creationNames = []*regexp.Regexp{
	regexp.MustCompile(`^(etl_|dw_|dbt_)?(loaded|load|ingested|ingest|ingestion|imported|received)` + timeSuffix),
	regexp.MustCompile(`^(row_|record_|date_|time_|sys_)?(created|create|creation|inserted|insert|added|createdat)` + timeSuffix),
	regexp.MustCompile(`^(event|occurred|logged|log|recorded|measured|observed|collected|sent|placed|posted)` + timeSuffix),
	regexp.MustCompile(`^(timestamp|ts|time|at|datetime|date|day|dt)$`),
}

// creationColumn finds the column that says when each row was made.
func (p *Profiler) creationColumn(t dialect.Table) (dialect.Column, bool) {
	// A table's own name counts too, as in invoices.invoice_date.
	own := regexp.QuoteMeta(strings.TrimSuffix(snake(t.Name), "s"))
	for rank := range len(creationNames) + 1 {
		var name *regexp.Regexp
		i := slices.IndexFunc(t.Columns, func(c dialect.Column) bool {
			if p.sql.Instant[c.Class] == "" {
				return false
			}
			if rank < len(creationNames) {
				// Where text or a number can be a time, a bare "load" or "sent" is still none.
				isTime := c.Class == dialect.Time || c.Class == dialect.Date
				return creationNames[rank].MatchString(snake(c.Name)) && (isTime || timeWord.MatchString(snake(c.Name)))
			}
			if name == nil {
				name = regexp.MustCompile(`^` + own + `(ed)?_(at|time|date|timestamp|ts)$`)
			}
			return name.MatchString(snake(c.Name))
		})
		if i >= 0 {
			return t.Columns[i], true
		}
	}
	return dialect.Column{}, false
}

var timeWord = regexp.MustCompile(`(^|_)(at|on|time|date|datetime|timestamp|ts|dt|created|createdat)(_|$)`)
