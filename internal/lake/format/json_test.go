package format

import (
	"encoding/json"
	"math"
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
		string(appendJSON(nil, value)))
}

// Whatever parses is written as valid JSON, which parses to the same value again.
func FuzzParseJSON(f *testing.F) {
	f.Add(`{"a":[1,1.0,-0.0,null,true,{"$bytes":"/w=="},{"$double":"NaN"}],"a":"` + escapeMark + `\\xff"}`)
	f.Fuzz(func(t *testing.T, document string) {
		first, second := pcommon.NewValueEmpty(), pcommon.NewValueEmpty()
		if len(document) > 5000 || parseJSON(document, first) != nil { // json.Valid stops at 10,000 levels
			return
		}
		written := appendJSON(nil, first)
		require.True(t, json.Valid(written) && utf8.Valid(written), "%q", written)
		require.NoError(t, parseJSON(string(written), second))
		require.Equal(t, string(written), string(appendJSON(nil, second)))
	})
}

func FuzzText(f *testing.F) {
	f.Add("caf\xe9 \\x41")
	f.Add(escapeMark + `\x4`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = original(text) // may refuse, but must not panic
		stored := storable(text)
		require.True(t, utf8.ValidString(stored))
		back, err := original(stored)
		require.NoError(t, err)
		require.Equal(t, text, back)
	})
}
