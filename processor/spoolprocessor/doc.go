//go:generate go tool mdatagen metadata.yaml

// Package spoolprocessor acks a batch once it is synced to disk, and passes it on from there.
package spoolprocessor
