package schemaevolutionprocessor

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/event"
)

// A body past these is not taken apart. It is stored whole in any case.
const (
	longestBody = 1 << 20
	mostKeys    = 1000 // of one object
	deepestBody = 30   // OTLP receivers refuse much more
)

// deriveFromBody copies the fields of a body that is a JSON object or a map into the derived values.
// An attribute of the same name wins.
func deriveFromBody(body pcommon.Value, attributes pcommon.Map) {
	fields := pcommon.NewMap()
	if body.Type() == pcommon.ValueTypeMap && body.Map().Len() <= mostKeys {
		body.Map().CopyTo(fields)
	} else if !parseObject(body.Str(), fields) {
		return
	}
	fields.RemoveIf(func(key string, _ pcommon.Value) bool {
		_, taken := attributes.Get(key)
		return taken || strings.HasPrefix(key, event.Prefix)
	})
	if fields.Len() > 0 {
		fields.MoveTo(attributes.PutEmptyMap(event.SchemaValues))
	}
}

func parseObject(text string, into pcommon.Map) bool {
	text = strings.TrimSpace(text)
	if len(text) > longestBody || !strings.HasPrefix(text, "{") {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var raw map[string]any
	return decoder.Decode(&raw) == nil && decoder.InputOffset() == int64(len(text)) && putMembers(raw, into, 1)
}

// putMembers goes in order of key, so that like bodies give like rows.
func putMembers(raw map[string]any, into pcommon.Map, depth int) bool {
	if len(raw) > mostKeys {
		return false
	}
	into.EnsureCapacity(len(raw))
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		if !put(raw[key], into.PutEmpty(key), depth) {
			return false
		}
	}
	return true
}

func put(raw any, into pcommon.Value, depth int) bool {
	switch raw := raw.(type) {
	case map[string]any:
		return depth < deepestBody && putMembers(raw, into.SetEmptyMap(), depth+1)
	case []any:
		items := into.SetEmptySlice()
		for _, item := range raw {
			if depth == deepestBody || !put(item, items.AppendEmpty(), depth+1) {
				return false
			}
		}
	case json.Number:
		if n, err := raw.Int64(); err == nil {
			into.SetInt(n)
		} else if f, err := raw.Float64(); err == nil && strings.ContainsAny(string(raw), ".eE") {
			into.SetDouble(f)
		} else {
			into.SetStr(string(raw)) // too large to be exact as a number
		}
	default:
		return into.FromRaw(raw) == nil
	}
	return true
}
