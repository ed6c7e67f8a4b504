//go:generate go tool mdatagen metadata.yaml

// Package kafkareceiver reads logs, spans and metrics from Kafka, and commits an offset only once the
// pipeline has accepted what lies before it.
package kafkareceiver
