// Package s3 tests a lake in a real S3 server. Run it with `make integration SUITE=s3`.
package s3
