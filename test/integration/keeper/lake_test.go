//go:build integration

package keeper

import (
	"fmt"
	"testing"

	"github.com/fresnel/fresnel/test/harness"
)

func TestTheAgentFindsCanariesInS3(t *testing.T) {
	for _, name := range []string{"all-in-one.yaml", "iceberg.yaml"} {
		t.Run(name, func(t *testing.T) {
			site := harness.NewSite(t)
			harness.NewSeaweed(t, site)
			example := site.Example(name, "service::extensions: [state]",
				fmt.Sprintf("exporters::parquet: {url: %q, flush_interval: 200ms}", site.Lake))
			example.Start()
			example.NewKeeper().Start().FindsCanaries()
		})
	}
}
