package simulation

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fresnel/fresnel/internal/tables/monitor/monitortest"
)

const day = monitortest.Day

// order is one row. Its email is as SQL, since it may be null.
type order struct {
	id, customer, items int
	amount              float64
	status, email       string
	gift                bool
}

// table says how rows come to one.
type table struct {
	name string
	// created is the type of its row-creation column, if it has one.
	created string
	// rate is the mean number of rows in an hour.
	rate func(hour time.Time) float64
}

// seasonal has quiet nights, weekends of half the trade, and grows by a third in a hundred days.
func seasonal(mean float64) func(time.Time) float64 {
	return func(hour time.Time) float64 {
		rate := mean * (0.03 + 2.5*math.Pow(math.Sin(math.Pi*float64(hour.Hour())/24), 4))
		if hour.Weekday() == time.Saturday || hour.Weekday() == time.Sunday {
			rate /= 2
		}
		return rate * (1 + 0.003*hour.Sub(monitortest.Monday).Hours()/24)
	}
}

func nightly(rows float64) func(time.Time) float64 {
	return func(hour time.Time) float64 {
		if hour.Hour() == 2 {
			return rows
		}
		return 0
	}
}

// once fills a table before it is first seen, and then leaves it alone.
func once(hour time.Time) float64 {
	if hour.Before(monitortest.Monday) {
		return 0.2
	}
	return 0
}

// shop writes rows as its rig's clock moves on.
type shop struct {
	*monitortest.Rig
	random *rand.Rand
	tables []table
	filled time.Time
	lastID int
}

// newShop starts a monitor on tables that have a little more than a backfill's rows.
func newShop(t *testing.T, seed uint64, interval time.Duration, tables ...table) *shop {
	s := &shop{Rig: monitortest.New(t), random: rand.New(rand.NewPCG(seed, 0)), tables: tables}
	for _, table := range tables {
		created := "note TEXT"
		if table.created != "" {
			created = "created_at " + table.created
		}
		s.Exec(fmt.Sprintf("CREATE TABLE %s (id INTEGER, customer_id INTEGER, items INTEGER, amount REAL, status TEXT, email TEXT, gift BOOLEAN, %s)", table.name, created))
		if table.created != "" {
			s.Exec(fmt.Sprintf("CREATE INDEX %[1]s_by_time ON %[1]s (unixepoch(created_at, 'auto'))", table.name))
		}
	}
	s.Config.Defaults.Interval, s.Config.Defaults.Owner = interval, "sales"
	s.filled = s.Clock.Add(-44 * day)
	s.fill(s.Clock, nil)
	// From now on the clock stops only when every table's slot has come, and no later window is whole.
	s.Clock = s.Clock.Add(*s.Config.Defaults.Delay + interval - time.Minute)
	s.Start()
	s.Pass(time.Minute - time.Second)
	return s
}

// trade adds a stretch of rows, which a fault may change, and lets the monitor see them.
func (s *shop) trade(d time.Duration, fault func([]order) []order) {
	s.fill(s.filled.Add(d), fault)
	s.Pass(d)
}

func (s *shop) fill(to time.Time, fault func([]order) []order) {
	var sql strings.Builder
	for ; s.filled.Before(to); s.filled = s.filled.Add(time.Hour) {
		for _, table := range s.tables {
			var orders []order
			for at, rate := s.random.ExpFloat64(), table.rate(s.filled); at < rate; at += s.random.ExpFloat64() {
				orders = append(orders, s.newOrder())
			}
			if fault != nil {
				orders = fault(orders)
			}
			for _, o := range orders {
				at := s.filled.Add(time.Duration(s.random.IntN(3600)) * time.Second)
				created := map[string]string{"TIMESTAMP": at.Format(time.DateTime), "DATE": at.Format(time.DateOnly)}[table.created]
				fmt.Fprintf(&sql, "INSERT INTO %s VALUES (%d, %d, %d, %.2f, '%s', %s, %t, '%s');", table.name, o.id, o.customer, o.items, o.amount, o.status, o.email, o.gift, created)
			}
		}
		if sql.Len() > 1<<15 || !s.filled.Add(time.Hour).Before(to) {
			s.Exec("BEGIN;" + sql.String() + "COMMIT")
			sql.Reset()
		}
	}
}

func (s *shop) newOrder() order {
	r := s.random
	s.lastID++
	o := order{
		id: s.lastID, customer: r.IntN(500_000), items: 1 + int(0.8*r.ExpFloat64()), amount: math.Exp(3 + 0.8*r.NormFloat64()),
		status: []string{"paid", "shipped", "returned", "disputed"}[min(3, int(0.8*r.ExpFloat64()))], email: "NULL", gift: r.Float64() < 0.3,
	}
	if r.Float64() > 0.05 {
		o.email = fmt.Sprintf("'%s%d@example.com'", strings.Repeat("x", int(math.Exp(2+0.4*r.NormFloat64()))), o.customer)
	}
	return o
}
