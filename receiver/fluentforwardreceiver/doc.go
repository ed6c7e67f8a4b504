//go:generate go tool mdatagen metadata.yaml

// Package fluentforwardreceiver receives logs over the Fluent Forward protocol, and acks them
// only once the pipeline has accepted them.
//
// Each connection has one goroutine, which takes its bytes through these steps:
//
//	reader.go    gathers whole frames, in memory or in a spill file (scan.go finds their ends)
//	frame.go     reads a frame's tag, mode and options (unpack.go expands gzip, zstd and JSON)
//	entry.go     checks each entry against the limits (partial.go joins Docker's pieces)
//	batch.go     hands entries to the pipeline in slices, and retries
//	record.go    turns entries into pdata, afresh for each try (shape.go is its shortcut)
//
// Strings in the pdata are views of the bytes that were received, so a receive buffer is only
// ever appended to, and never reused.
package fluentforwardreceiver
