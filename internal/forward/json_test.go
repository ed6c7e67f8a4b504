package forward

import (
	"encoding/json"
	"math"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
)

func TestAppendJSONKeepsValuesExact(t *testing.T) {
	for text, want := range map[string]any{
		`-9007199254740993`:                     int64(-9007199254740993),
		`18446744073709551615`:                  uint64(math.MaxUint64),
		`18446744073709551616`:                  "18446744073709551616",
		`1.0`:                                   1.0,
		`1e999`:                                 "1e999",
		"\"caf\xe9\\n\"":                        "caf\xe9\n",
		`"\ud83d\ude00 \ud83d\/"`:               "😀 \ufffd/",
		` {"a": [true, null, {}], "b": false} `: map[string]any{"a": []any{true, nil, map[string]any{}}, "b": false},
	} {
		packed, _, valid := AppendJSON(nil, []byte(text))
		require.True(t, valid, text)
		got, rest, err := msgp.ReadIntfBytes(packed)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
		assert.Empty(t, rest)
	}
}

func TestAppendJSONWeighsAndRejects(t *testing.T) {
	_, weight, _ := AppendJSON(nil, []byte(`{"a": [[1], 2], "b": {}}`))
	assert.Equal(t, Weight{Depth: 3, Values: 8}, weight)
	for _, text := range []string{``, `{"a": }`, `{} {}`, `{"a": NaN}`} {
		out, _, valid := AppendJSON([]byte("before"), []byte(text))
		assert.False(t, valid, text)
		assert.Equal(t, "before", string(out))
	}
}

func FuzzAppendJSON(f *testing.F) {
	f.Add([]byte(`{"a": [1, -2.5e3, "x\u00e9\ud83d\ude00\"", null, true], "": {}}`))
	f.Add([]byte(`"\ud83d\u0041\\"`))
	f.Fuzz(func(t *testing.T, text []byte) {
		packed, _, valid := AppendJSON(nil, text)
		if !valid {
			return
		}
		rest, err := msgp.Skip(packed)
		require.NoError(t, err)
		require.Empty(t, rest)
		var want string
		if got, _, err := msgp.ReadStringBytes(packed); err == nil && utf8.Valid(text) && json.Unmarshal(text, &want) == nil {
			require.Equal(t, want, got)
		}
	})
}
