package forward

// The receiver's limits on one record, which `fresnel send` stays within.
const (
	// DefaultMaxRecordSize is in bytes of msgpack.
	DefaultMaxRecordSize = 16 << 20
	// DefaultMaxDepth counts levels of arrays and maps. A flat record has one.
	DefaultMaxDepth = 100
	// MaxRecordValues counts keys and values at every depth. It bounds a record's decoded size,
	// which its size does not: a value can take a single byte.
	MaxRecordValues = 500_000
)
