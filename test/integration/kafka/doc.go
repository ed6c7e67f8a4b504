// Package kafka tests the three tiers on a real Apache Kafka. Run it with `make integration SUITE=kafka`.
package kafka
