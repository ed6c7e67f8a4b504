package throttleprocessor

import (
	"hash/maphash"
	"strconv"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/fresnel/fresnel/internal/field"
)

// groupKey is a hash of a group's values, so that a group costs the same however long they are.
// The seed is random, so a sender cannot aim at another's group.
type groupKey uint64

const (
	exempt   groupKey = iota // of a record that is in no group
	fallback                 // the group of records that have none of the fields
	overflow                 // the group of newcomers while the table is full
	firstHashed
)

// keyer finds records' groups. It serves one goroutine at a time.
type keyer struct {
	seed maphash.Seed
	refs []*field.Ref // none means by service

	// What the resource says, which records then need not look up.
	inResource []uint64
	service    field.Service
}

func (k *keyer) enter(resource pcommon.Map) {
	k.inResource, k.service = k.inResource[:0], field.Service{}
	for _, ref := range k.refs {
		k.inResource = append(k.inResource, k.hash(ref.In(resource)))
	}
	if len(k.refs) == 0 {
		k.service = k.service.With(resource)
	}
}

func (k *keyer) key(attributes pcommon.Map) groupKey {
	var key uint64
	if len(k.refs) == 0 {
		key = k.hashText(k.service.With(attributes).Name)
	}
	for i := range k.refs {
		part := k.hash(k.refs[i].In(attributes))
		if part == 0 {
			part = k.inResource[i]
		}
		key = key*0x9e3779b97f4a7c15 + part // so that (a, b) is not (b, a)
	}
	if key == 0 {
		return fallback
	}
	return max(groupKey(key), firstHashed)
}

// hash gives 0 for a value that is absent or empty. A number and its digits are one value.
func (k *keyer) hash(value pcommon.Value, present bool) uint64 {
	switch {
	case !present:
		return 0
	case value.Type() == pcommon.ValueTypeInt:
		var digits [20]byte
		return maphash.Bytes(k.seed, strconv.AppendInt(digits[:0], value.Int(), 10))
	default:
		return k.hashText(value.AsString())
	}
}

func (k *keyer) hashText(text string) uint64 {
	if text == "" {
		return 0
	}
	return maphash.String(k.seed, text)
}
