//go:generate go tool mdatagen metadata.yaml

// Package kafkaexporter writes logs, spans and metrics to Kafka, and returns only once it has them.
package kafkaexporter
