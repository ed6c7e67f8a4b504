// Package spark tests the table profiler against a real Spark Connect server. Run it with `make integration SUITE=spark`.
package spark
