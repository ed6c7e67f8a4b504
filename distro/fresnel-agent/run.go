package main

import (
	"go.opentelemetry.io/collector/otelcol"

	"github.com/fresnel/fresnel/internal/cli"
	"github.com/fresnel/fresnel/internal/cli/sendcmd"
)

// run is what the generated main calls.
func run(set otelcol.CollectorSettings) error {
	return cli.Run(set, sendcmd.New())
}
