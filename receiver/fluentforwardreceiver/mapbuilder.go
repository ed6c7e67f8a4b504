package fluentforwardreceiver

import (
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// wideMap is the size from which pdata's scan for each new key costs more than a Go map does.
const wideMap = 128

// mapBuilder fills a pcommon.Map in linear time and loses no value. When a key repeats, the last
// value gets it, as in any JSON or msgpack library, and earlier ones move to key_1, key_2, ...
type mapBuilder struct {
	dest pcommon.Map
	// staged holds all the values once the map is wide or a key has repeated.
	staged  map[string]pcommon.Value
	repeats map[string]int
}

func newMapBuilder(dest pcommon.Map, capacity int) mapBuilder {
	dest.EnsureCapacity(min(capacity, wideMap))
	return mapBuilder{dest: dest}
}

// put returns an empty value under key. It must be filled before the next call.
func (m *mapBuilder) put(key string) pcommon.Value {
	if m.staged == nil {
		if m.dest.Len() < wideMap {
			if value, repeated := m.dest.GetOrPutEmpty(key); !repeated {
				return value
			}
		}
		m.staged, m.repeats = map[string]pcommon.Value{}, map[string]int{}
		for k, v := range m.dest.All() {
			m.staged[k] = v
		}
	}
	if earlier, repeated := m.staged[key]; repeated {
		m.staged[m.freeName(key)] = earlier
	}
	value := pcommon.NewValueEmpty()
	m.staged[key] = value
	return value
}

func (m *mapBuilder) freeName(key string) string {
	for {
		m.repeats[key]++
		candidate := key + "_" + strconv.Itoa(m.repeats[key])
		if _, taken := m.staged[candidate]; !taken {
			return candidate
		}
	}
}

// putAll adds the pairs of the msgpack map that b starts with, and returns the rest of b.
func (m *mapBuilder) putAll(prefix string, b []byte) (rest []byte) {
	t := readToken(b)
	rest = b[t.head:]
	for range t.length {
		var key string
		if key, rest = decodeKey(rest); prefix != "" {
			key = prefix + key
		}
		rest = decodeValue(rest, m.put(key))
	}
	return rest
}

// inOrder reports whether the map has each key as it was given, and in that order.
func (m *mapBuilder) inOrder() bool { return m.staged == nil }

// finish completes the map, with room for spare more keys.
func (m *mapBuilder) finish(spare int) {
	if m.staged != nil {
		// FromRaw is the one way to add keys without a scan for each. It does not keep their order.
		keys := make(map[string]any, len(m.staged))
		for key := range m.staged {
			keys[key] = nil
		}
		_ = m.dest.FromRaw(keys) // It fails only on values of unknown types.
		for key, value := range m.dest.All() {
			m.staged[key].MoveTo(value)
		}
	}
	if spare > 0 {
		m.dest.EnsureCapacity(m.dest.Len() + spare)
	}
}
