package simulation

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var seeds = flag.Uint64("seeds", 1, "how many shops to simulate")

func TestCleanDaysRaiseNoAlert(t *testing.T) {
	cases := []struct {
		interval time.Duration
		table
	}{
		{day, table{"orders", "TIMESTAMP", seasonal(10)}},
		{day, table{"batch", "TIMESTAMP", nightly(100)}},
		{day, table{"sparse", "TIMESTAMP", seasonal(0.12)}},
		{day, table{"dated", "DATE", seasonal(3)}},
		{day, table{"growing", "", seasonal(1)}},
		{day, table{"static", "", once}},
		{time.Hour, table{"orders", "TIMESTAMP", seasonal(30)}},
		{time.Hour, table{"batch", "TIMESTAMP", nightly(100)}},
		{time.Hour, table{"sparse", "TIMESTAMP", seasonal(0.5)}},
	}
	for seed := range *seeds {
		for i, c := range cases {
			t.Run(fmt.Sprintf("%s every %v seed %d", c.name, c.interval, seed), func(t *testing.T) {
				t.Parallel()
				s := newShop(t, 100*seed+uint64(i), c.interval, c.table)
				for range 60 { // hours are judged a day at a time, each by the earlier ones
					s.trade(day, nil)
				}
				assert.Len(t, s.Figures["table.row_count "+c.name], 1+int(60*day/c.interval))
				assert.Greater(t, len(s.Figures), 25)
				assert.Empty(t, s.Troubles)
				t.Logf("%d metrics", len(s.Figures))
				for _, e := range s.Events {
					t.Error(e.Body().Str())
				}
			})
		}
	}
}
