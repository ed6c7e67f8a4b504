package web

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/lake/catalog"
	"github.com/fresnel/fresnel/internal/tabular"
)

var noon = time.Date(2026, time.March, 14, 12, 0, 0, 0, time.UTC)

func TestLinks(t *testing.T) {
	site := &Site{Now: func() time.Time { return noon }}
	r, err := site.NewRequest(httptest.NewRequest("GET", "/logs?since=2h&f=a&f=b&page=3&q=x", nil), "1h")
	require.NoError(t, err)
	assert.Equal(t, "/noisy?k=%26&since=2h", r.Link("/noisy", "k", "&"))
	assert.Equal(t, "/logs?f=a&f=b&since=2h", r.With("q", ""))
	assert.Equal(t, "/logs?f=b&f=a&q=x&since=2h", r.AddingAt("/logs", "f", "a"))
	assert.Equal(t, "/logs?f=b&q=x&since=2h", r.Dropping("f", "a"))
	assert.Equal(t, "/logs?f=a&f=b&page=3&q=x&since=2026-03-14T10%3A00%3A00Z&until=2026-03-14T12%3A00%3A00Z", r.Share())
}

func TestAGridCoversAnyRange(t *testing.T) {
	for length := time.Microsecond; length < 50*365*day; length = length*3 + 7 {
		r := catalog.Range{Since: noon.Add(-length), Until: noon}
		g := NewGrid(r, 120)
		require.LessOrEqual(t, g.Buckets, 121, length)
		require.True(t, !g.Start.After(r.Since) && g.Time(1).After(r.Since), length)
		require.True(t, g.Time(g.Buckets-1).Before(r.Until) && !g.Time(g.Buckets).Before(r.Until), length)
	}
}

func TestFieldsJoinTypedColumnsAndJSON(t *testing.T) {
	columns := []tabular.Column{
		{Name: "attributes"},
		{Name: "attr_http_status", Root: "attributes", Field: "http.status"},
		{Name: "attr_none", Root: "attributes", Field: "none"},
		{Name: "res_zone", Root: "resource", Field: "zone"},
	}
	row := []tabular.Cell{{Text: `{"http":{"method":"GET"},"big":9007199254740993,"list":[1],"x":{"$bytes":"/w=="},"e":{}}`}, {Text: "200"}, {Null: true}, {Text: "n"}}
	assert.Equal(t, []Field{
		{"big", "9007199254740993"}, {"e", "{}"}, {"http.method", "GET"}, {"http.status", "200"}, {"list", "[1]"}, {"x", `{"$bytes":"/w=="}`},
	}, Fields(columns, row, "attributes"))
}

func TestWords(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0 s", 1500: "1.5 µs", 999_999: "1 ms", 59 * time.Second: "59 s", time.Minute: "1 min", 70 * time.Second: "1 min 10 s", 50 * time.Hour: "2 d 2 h",
	} {
		assert.Equal(t, want, Duration(d))
	}
	assert.Equal(t, []string{"0%", "<0.1%", "12.5%", ">99.9%", "100%"}, []string{Percent(0), Percent(1e-9), Percent(0.125), Percent(0.9999), Percent(1)})
	assert.Equal(t, "a\n\tb\\x1b[0m\\u202e", Visible("a\r\n\tb\x1b[0m\u202e"))
}

func TestALongNameIsNotRepeated(t *testing.T) {
	name := strings.Repeat("x", longestPrefix)
	assert.Equal(t, []Field{{name + ".a", "1"}}, Flatten([]byte(`{"`+name+`":{"a":1}}`)))
	assert.Equal(t, []Field{{name + "x", `{"a":1}`}}, Flatten([]byte(`{"`+name+`x":{"a":1}}`)))
}

func TestFieldsPastTheLimitAreNotRead(t *testing.T) {
	object := []byte(`{"a":{` + strings.Repeat(`"b":1,`, 1_000_000) + `"b":1}}`)
	var fields []Field
	assert.Less(t, testing.AllocsPerRun(1, func() { fields = Flatten(object) }), 10.0*MostFields)
	assert.Equal(t, slices.Repeat([]Field{{"a.b", "1"}}, MostFields), fields)
}

// Another engine may have put anything in a column of JSON.
func FuzzFlatten(f *testing.F) {
	for _, object := range []string{"", "null", `{"a": {"b": "c", "": {}}, "d": {"$double":"NaN"}}`, `{"a":{"a":{"a":{"a":{"a":{"a":{"a":1}}}}}}}`} {
		f.Add([]byte(object))
	}
	f.Fuzz(func(t *testing.T, object []byte) {
		fields := Flatten(object)
		var members map[string]json.RawMessage
		if json.Unmarshal(object, &members) != nil {
			require.Empty(t, fields)
		} else if !bytes.HasPrefix(bytes.TrimSpace(object), []byte(`{"$`)) {
			require.GreaterOrEqual(t, len(fields), min(len(members), MostFields))
		}
	})
}
