// Package scale measures the table profiler on a large source. Run it with `make integration SUITE=scale`.
package scale
