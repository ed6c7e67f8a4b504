//go:generate go tool mdatagen metadata.yaml

// Package parquetexporter lands logs, spans and metrics in a Parquet lake, through a synced spool.
package parquetexporter
