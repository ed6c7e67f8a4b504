package main

import (
	"go.opentelemetry.io/collector/otelcol"

	"github.com/fresnel/fresnel/internal/cli"
)

func run(set otelcol.CollectorSettings) error {
	return cli.Run(set)
}
