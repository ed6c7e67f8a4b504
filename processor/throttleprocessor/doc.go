//go:generate go tool mdatagen metadata.yaml

// Package throttleprocessor keeps one noisy source from using up everyone's log quota.
package throttleprocessor
