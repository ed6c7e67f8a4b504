package spell

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// These are the spellings that docs/lake.md promises.
func TestJSONSpellings(t *testing.T) {
	value := pcommon.NewValueMap()
	m := value.Map()
	m.PutInt("int", 1<<53+1)
	m.PutDouble("double", 1)
	m.PutDouble("nan", math.NaN())
	m.PutDouble("low", math.Inf(-1))
	m.PutEmptyBytes("bytes").FromRaw([]byte{0xff})
	m.PutStr("latin1", "caf\xe9")
	m.PutEmpty("$bytes")
	assert.Equal(t,
		`{"int":9007199254740993,"double":1.0,"nan":{"$double":"NaN"},"low":{"$double":"-Infinity"},"bytes":{"$bytes":"/w=="},`+
			`"latin1":"`+escapeMark+`caf\\xe9","`+escapeMark+`$bytes":null}`,
		string(AppendJSON(nil, value)))
}

func TestALongTextIsEscapedInOneBuffer(t *testing.T) {
	for text, buffers := range map[string]float64{"a\x01\"\\\n\t\uFFFD": 1, "\xff\\\uFFFD\x01": 3} { // the latter's mark, escapes and JSON
		text = strings.Repeat(text, long)
		var spelled []byte
		// Under the race detector, slices.Grow allocates twice.
		assert.LessOrEqual(t, testing.AllocsPerRun(1, func() { spelled = AppendJSONString(nil, text) }), 2*buffers)
		back := pcommon.NewValueEmpty()
		require.NoError(t, ParseJSON(string(spelled), back))
		assert.Zero(t, strings.Compare(text, back.Str()))
	}
}

func TestPlainJSON(t *testing.T) {
	for document, want := range map[string]string{
		` {"b": 1, "a": 1.0, "b": [null]} `:  `{"b":1,"a":1.0,"b":[null]}`,
		`[18446744073709551616, 1e999, 1e3]`: `["18446744073709551616","1e999",1000.0]`,
		`{"$bytes": "x"}`:                    `{"` + escapeMark + `$bytes":"x"}`,
	} {
		value := pcommon.NewValueEmpty()
		require.NoError(t, ParsePlainJSON(document, value))
		assert.Equal(t, want, string(AppendJSON(nil, value)))
	}
	for document, want := range map[string]string{
		`{} {}`: "more follows", `{"a"`: "EOF", ``: "EOF", "\"\xff\"": "invalid UTF-8",
		strings.Repeat("[", 101) + strings.Repeat("]", 101): "deeper than 100",
	} {
		assert.ErrorContains(t, ParsePlainJSON(document, pcommon.NewValueEmpty()), want, document)
	}
}

// Whatever parses is written as valid JSON, which parses to the same value again.
func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a":[1,1.0,-0.0,null,true,{"$bytes":"/w=="},{"$double":"NaN"}],"a":"` + escapeMark + `\\xff"}`)
	f.Fuzz(func(t *testing.T, document string) {
		first, second := pcommon.NewValueEmpty(), pcommon.NewValueEmpty()
		if len(document) > 5000 || ParseJSON(document, first) != nil { // json.Valid stops at 10,000 levels
			return
		}
		written := AppendJSON(nil, first)
		require.True(t, json.Valid(written) && utf8.Valid(written), "%q", written)
		require.NoError(t, ParseJSON(string(written), second))
		require.Equal(t, string(written), string(AppendJSON(nil, second)))
	})
}

func FuzzText(f *testing.F) {
	f.Add("caf\xe9 \\x41")
	f.Add(escapeMark + `\x4`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseText(text) // may refuse, but must not panic
		stored := Text(text)
		require.True(t, utf8.ValidString(stored))
		back, err := ParseText(stored)
		require.NoError(t, err)
		require.Equal(t, text, back)
	})
}
