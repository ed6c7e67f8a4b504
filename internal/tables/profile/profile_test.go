package profile

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCreationColumn(t *testing.T) {
	const iso = "'2022-03-04 05:06:07'"
	for _, c := range []struct{ columns, values, want string }{
		{"updated_at DATETIME, CreatedAt DATETIME", iso + "," + iso, "CreatedAt"},
		{"created_at DATETIME, _loaded_at DATETIME", iso + "," + iso, "_loaded_at"},
		{"received_at DATETIME, created DATETIME", iso + "," + iso, "created"},
		{"loaded_at DATETIME, created_at DATETIME", "NULL," + iso, "created_at"},
		{"due_date DATETIME, invoice_date DATETIME", iso + "," + iso, "invoice_date"},
		{"invoiced_at TEXT", "'2022-03-04T06:06:07+01:00'", "invoiced_at"},
		{"ts INTEGER", "1646370367", "ts"},
		{"ts INTEGER", "1646370367999", "ts"},
		{"birth_date DATE, updated_at DATETIME", iso + "," + iso, ""},
		{"load_time REAL, sent INTEGER", "0.25, 1646370367", ""},
		{"time TEXT", "'12:30:00'", ""},
		{"created_at DATETIME", "'9999-12-31'", ""},
	} {
		p := newShop(t, fmt.Sprintf("CREATE TABLE invoices (%s); INSERT INTO invoices VALUES (%s)", c.columns, c.values)).profile("invoices")
		if assert.Equal(t, c.want, p.Created, c); c.want != "" {
			assert.Equal(t, time.Date(2022, 3, 4, 5, 6, 7, 0, time.UTC), p.Newest, c)
		}
	}
}

func TestConfiguredCreationColumn(t *testing.T) {
	s := newShop(t, filled("created_at DATE, Seen DATE, photo BLOB", 1, "'2022-01-01', '2022-01-02', x'00'"))
	for configured, want := range map[string]string{"seen": "Seen", NoCreationColumn: "", "absent": "created_at"} {
		p, err := s.Profile(t.Context(), s.tables["t"], configured, now)
		require.NoError(t, err)
		assert.Equal(t, want, p.Created)
	}
	_, err := s.Profile(t.Context(), s.tables["t"], "photo", now)
	assert.EqualError(t, err, `its created_column "photo" has the type BLOB, which is no date or timestamp`)
}

func TestSampleSize(t *testing.T) {
	for _, c := range []struct {
		rows, secondsApart, want int
		recent                   bool
	}{
		{100, 3600, 48, true},
		{100, 5760, 30, true},
		{100, 5959, 100, false}, // two days have only 29
		{10_001, 1, 10_000, true},
	} {
		p := newShop(t, filled("created_at INT", c.rows, fmt.Sprint("1600000000 + i * ", c.secondsApart))).profile("t")
		assert.Equal(t, c.want, p.Sampled, c)
		assert.Equal(t, c.recent, p.Recent, c)
	}
}

func TestSuggestions(t *testing.T) {
	const uuid = "printf('%08X-0000-4000-8000-00000000000a', i)"
	for _, c := range []struct {
		column      string
		rows        int
		value, want string
	}{
		{"a TEXT", 1200, "i % 120", "enum empty_rate"},
		{"a TEXT", 1210, "i % 121", "empty_rate length"},
		{"a TEXT", 10, "i % 2", "enum empty_rate"},
		{"a TEXT", 9, "i % 2", "empty_rate length"},
		{"a TEXT", 500, "min(i, 2)", "enum empty_rate"}, // two are seen only once
		{"a TEXT", 500, "min(i, 3)", "empty_rate length"},
		{"a TEXT", 50, "printf('%.255c', 'x')", "enum empty_rate"},
		{"a TEXT", 50, "printf('%.256c', 'x')", "empty_rate length"},
		{"a TEXT", 20, "i", "unique empty_rate length"},
		{"a TEXT", 19, "i", "empty_rate length"},
		{"a TEXT", 200, "max(i, 1)", "empty_rate length"},
		{"a TEXT", 100, "iif(i < 5, i, " + uuid + ")", "uuid unique empty_rate"},
		{"a TEXT", 100, "iif(i < 6, i, " + uuid + ")", "unique empty_rate length"},
		{"a TEXT", 5, "iif(i < 4, '', 'a.b+c@example.com')", "email empty_rate length"},
		{"a TEXT", 5, "'https://u@example.com/?q'", "url empty_rate length"},
		{"a TEXT", 4, "iif(i % 2, '10.0.0.255', 'fe80::1')", "ip empty_rate length"},
		{"a TEXT", 4, "'10.0.0.256'", "empty_rate length"},
		{"a TEXT", 50, "date('2024-01-01', (i % 2) || ' days')", "timestamp empty_rate length"},
		{"a TEXT", 50, "'2024-01-01T00:00:00.' || i || 'Z'", "timestamp empty_rate length"},
		{"stars INT", 25, "i % 5", "enum distribution"},
		{"stars INT", 24, "i % 5", "distribution"},
		{"price DECIMAL", 50, "i", "distribution finite"},
		{"weight REAL", 50, "i % 2", "distribution finite"},
		{"OrderId INT", 2, "i", "unique"},
		{"a INT PRIMARY KEY", 2, "i", "unique"},
		{"zip INT", 2, "i", ""},
		{"status_id INT", 50, "i % 2", "enum"},
		{"batch_id INT", 50, "i % 2", ""},
		{"customer_id INT", 50, "i % 2", ""},
		{"created_at INT", 50, "1600000000 + i", ""},
		{"due DATE", 50, "'2024-01-01'", "finite"},
		{"ok BOOLEAN", 50, "i % 2", "boolean"},
		{"photo BLOB", 50, "x'00'", ""},
	} {
		var kinds []string
		for _, s := range newShop(t, filled(c.column+" NOT NULL", c.rows, c.value)).profile("t").Columns[0].Suggestions {
			kinds = append(kinds, string(s.Kind))
		}
		assert.Equal(t, c.want, strings.Join(kinds, " "), c)
	}
}

func TestOnlyColumnsThatFailAreMarked(t *testing.T) {
	var columns []string
	for i := range 40 {
		columns = append(columns, fmt.Sprintf("a AS good%d, json(a) AS bad%[1]d", i))
	}
	s := newShop(t, filled("a TEXT", 3, "'hunter'")+"CREATE VIEW some AS SELECT "+strings.Join(columns, ", ")+" FROM t;"+
		"CREATE VIEW each AS SELECT json(a) FROM t; CREATE VIEW rows AS SELECT a FROM t WHERE json(a); CREATE TABLE empty (a)")
	for i, c := range s.profile("some").Columns {
		assert.Equal(t, []string{"", "malformed JSON"}[i%2], c.Unread, c.Name)
		assert.Equal(t, 1-i%2, c.Distinct, c.Name)
	}
	for table, want := range map[string]string{"each": "malformed JSON", "rows": "malformed JSON", "empty": "it has no rows"} {
		_, err := s.Profile(t.Context(), s.tables[table], "", now)
		assert.EqualError(t, err, want)
	}
}
