// Package postgres tests a real PostgreSQL as the state that replicas share, and as the table profiler's source.
// Run it with `make integration SUITE=postgres`.
package postgres
