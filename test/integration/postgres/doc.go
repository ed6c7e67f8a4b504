// Package postgres tests replicas that share a real PostgreSQL. Run it with `make integration SUITE=postgres`.
package postgres
