//go:generate go tool mdatagen metadata.yaml

// Package checksumprocessor seals each log record with an id and a checksum, and verifies seals.
package checksumprocessor
