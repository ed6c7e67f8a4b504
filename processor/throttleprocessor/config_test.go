package throttleprocessor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fresnel/fresnel/internal/otlptest"
)

func TestBadConfigsNameTheKey(t *testing.T) {
	for yaml, cause := range map[string]string{
		"{}":                                 "nothing is limited",
		"{limit: -1}":                        "limit: found -1",
		"{limit: 1, period: 60}":             "period: found 60ns",
		"{limit: 1, action: log}":            `action: found "log", want drop, mark or dry_run`,
		"{limit: 1, ignore: [{key: level}]}": "ignore::0: want exactly one of",
		"{limit: 1, ignore: [{key: a, regex: '('}]}":     "ignore::0: regex:",
		"{limit: 1, ignore: [{severity_below: loud}]}":   `severity_below: found "loud"`,
		"{limit: 1, ignore: [{condition: 'body ='}]}":    "ignore::0: condition:",
		"{overrides: [{key: a, regex: b}]}":              "overrides::0: it changes nothing",
		"{overrides: [{limit: 1}]}":                      "want exactly one of",
		"{quota: {period: 1h}}":                          "bytes: found 0 B",
		"{quota: {bytes: 1GB, period: 7h}}":              "period: found 7h",
		"{quota: {bytes: 1GB, reset: 2pm}}":              `reset: found "2pm"`,
		"{quota: {bytes: 1GB, zone: Mars/Olympus_Mons}}": `zone: found "Mars/Olympus_Mons"`,
	} {
		assert.ErrorContains(t, otlptest.Configure(t, yaml, defaultConfig()), cause)
	}
}
