// Package mysql tests the table profiler on a real MariaDB and a real MySQL. Run it with `make integration SUITE=mysql`.
package mysql
