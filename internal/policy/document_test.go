package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.yaml.in/yaml/v3"

	"github.com/fresnel/fresnel/internal/event"
)

func TestABadDocumentNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"rules: [{retention: audit}]":                                          `rule 1: retention: found "audit", want a class that is declared`,
		"rules: [{owner: a}, {match: {service: a}}]":                           "rule 2: it does nothing",
		"rules: [{match: {service: }, owner: a}]":                              "service: line 2: it is empty",
		"rules: [{match: {severity_below: }, owner: a}]":                       "severity_below: line 2: it is empty",
		"rules: [{match: {attributes: {a: []}}, owner: a}]":                    "attributes: a: line 2: it is empty",
		"rules: [{match: {services: a}, owner: a}]":                            `unknown key "services"`,
		"rules: [{match: {signal: spans}, owner: a}]":                          "want logs, traces or metrics",
		"rules: [{match: {severity_from: loud}, owner: a}]":                    `severity_from: found "loud"`,
		"rules: [{match: {severity_from: warn, severity_below: info}}]":        "no severity lies between",
		"rules: [{match: {attributes: {fresnel.search: true}}, search: true}]": "is what rules set",
		"rules: [{mask: {fields: 'a, b'}}]":                                    "want a list in brackets",
		"rules: [{mask: {fields: {a: b}}}]":                                    "want a text or a list",
		"rules: [{mask: {fields: '*.token'}}]":                                 "a name is found at any depth",
		"rules: [{hash: {}}]":                                                  "hash: it hides nothing",
		"rules: [{owner: a, mask: }]":                                          "mask: line 2: it is empty",
		"rules: [{match: , retention: default}]":                               "match: line 2: it is empty",
		"rules: [{mask: {patterns: mail}}]":                                    "bearer_token, card_number, email, jwt",
		"patterns: {Email: a}":                                                 "is taken",
		"patterns: {a: '('}":                                                   "missing closing )",
		"patterns: {a: 'x*'}":                                                  "matches empty text",
		`patterns: {a: "\bx"}`:                                                 "use single quotes",
		"senders_may_set: [owner]":                                             "want retention or search",
		"rules: [" + strings.Repeat("{owner: a},", mostRules+1) + "]":          "want at most 1000",
	} {
		_, err := Parse([]byte("version: 1\n" + text))
		assert.ErrorContains(t, err, want)
	}
	_, err := Parse([]byte("# nothing"))
	require.ErrorContains(t, err, "version is missing")
	_, err = Parse([]byte("version: 2\nnovelty: 1"))
	require.ErrorContains(t, err, "this release reads only 1")
}

func TestACostlyDocumentIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"marks that may start a value": "rules: [" + strings.Repeat("a,", 1<<20) + "]",
		"the list has 100001 items":    "rules: [" + strings.Repeat("{},", 100_001) + "]",
		"a: it is longer than 256 KiB": "patterns: {a: " + strings.Repeat("x", longestPattern+1) + "}",
		"more than 1000000 steps":      "patterns: {a: '" + strings.Repeat("x{1000}", 1000) + "'}",
	} {
		_, err := Parse([]byte("version: 1\n" + text))
		assert.ErrorContains(t, err, want)
	}
}

func TestGlobs(t *testing.T) {
	for text, want := range map[string][]string{
		"ab": {"ab"}, "a*": {"a", "ab", "aba", "abba"}, "*b": {"b", "ab"}, "a*a": {"aba", "abba"},
		"a**b*": {"ab", "aba", "abba"}, "*b*b*": {"abba"}, "a*b*ba": {"abba"},
	} {
		g, err := parseGlobs(yaml.Node{Kind: yaml.ScalarNode, Value: text})
		require.NoError(t, err)
		assert.Equal(t, want, slices.DeleteFunc([]string{"a", "b", "ab", "aba", "abba"}, func(v string) bool { return g.test(v) != yes }), text)
	}
}

type values = map[string]any

// labels gives the owner, class and search that a record ends with.
func labels(t *testing.T, document string, r Record, attributes, resource values) [3]any {
	d, err := Parse([]byte("version: 1\nretention: {short: 1d, long: 90d}\n" + document))
	require.NoError(t, err)
	r.Attributes, r.Resource = pcommon.NewMap(), pcommon.NewMap()
	require.NoError(t, r.Attributes.FromRaw(attributes))
	require.NoError(t, r.Resource.FromRaw(resource))
	d.Apply(&r, nil)
	got := r.Attributes.AsRaw()
	return [3]any{got[event.Owner], got[event.Retention], got[event.Search]}
}

func TestTheFirstRuleToGiveALabelDecidesIt(t *testing.T) {
	const document = `rules:
  - {match: {service: [cart, pay-*-eu]}, owner: shop}
  - {match: {severity_below: Info}, retention: short, search: false}
  - {match: {severity_from: error, attributes: {http.status: 5*, k8s.namespace.name: prod}}, retention: LONG}
  - {match: {signal: logs}, owner: platform, search: true}`
	prod := values{"kubernetes": values{"namespace_name": "prod"}}
	failure := values{"http": values{"status": 503}}
	for name, c := range map[string]struct {
		Record
		attributes, resource values
		want                 [3]any
	}{
		"no severity":    {Record{Signal: Logs}, nil, values{"service.name": "pay-card-eu"}, [3]any{"shop", nil, true}},
		"stars overlap":  {Record{Signal: Traces}, nil, values{"service.name": "pay-eu"}, [3]any{}},
		"whole names":    {Record{Signal: Logs, Severity: plog.SeverityNumberDebug4}, values{"service.name": "carts"}, nil, [3]any{"platform", "short", nil}},
		"all conditions": {Record{Signal: Logs, Severity: plog.SeverityNumberError}, failure, prod, [3]any{"platform", "long", true}},
		"one is absent":  {Record{Signal: Logs, Severity: plog.SeverityNumberError}, failure, nil, [3]any{"platform", nil, true}},
		"one is false":   {Record{Signal: Logs, Severity: plog.SeverityNumberInfo}, failure, prod, [3]any{"platform", nil, true}},
	} {
		assert.Equal(t, c.want, labels(t, document, c.Record, c.attributes, c.resource), name)
	}
}

func TestASenderChoosesOnlyWhatTheDocumentAllows(t *testing.T) {
	const allowing, ruling = "senders_may_set: [retention, search]\n", "rules: [{owner: us, retention: short, search: false}]"
	own := values{event.Owner: "me", event.Retention: "Long", event.Search: true}
	assert.Equal(t, [3]any{"me", nil, nil}, labels(t, "", Record{}, own, nil))
	assert.Equal(t, [3]any{"me", "long", true}, labels(t, allowing, Record{}, own, nil))
	assert.Equal(t, [3]any{nil, "long", true}, labels(t, allowing, Record{}, nil, own))
	assert.Equal(t, [3]any{"us", "short", nil}, labels(t, allowing+ruling, Record{}, own, own))
	assert.Equal(t, [3]any{}, labels(t, allowing, Record{}, values{event.Retention: "undeclared", event.Search: "yes"}, nil))
}

func TestALabelOutlivesTheValueThatEarnedIt(t *testing.T) {
	const document = "rules: [{match: {attributes: {tenant: acme}}, retention: long, search: false}, {retention: short, search: true}]"
	assert.Equal(t, [3]any{nil, "long", nil}, labels(t, document, Record{}, values{"tenant": "****", event.Retention: "long"}, nil))
	assert.Equal(t, [3]any{nil, "short", true}, labels(t, document, Record{}, values{"tenant": "****", event.Retention: "short", event.Search: true}, nil))
	assert.Equal(t, [3]any{nil, "short", true}, labels(t, document, Record{}, values{"tenant": "other", event.Retention: "long"}, nil))
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`version: 1
retention: {audit: 365d, default: forever}
senders_may_set: [search]
patterns: {order: 'o-\d+'}
rules:
- {match: {service: [a, 'b*'], signal: logs, severity_from: warn, attributes: {k: v}}, owner: shop, retention: audit, search: true}
- {mask: {fields: [token], patterns: [email, order]}, hash: {fields: user}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if d, err := Parse(text); err == nil {
			for class, kept := range d.Retention {
				assert.Regexp(t, `^[a-z0-9_-]+$`, class, "it names a folder")
				assert.GreaterOrEqual(t, kept, time.Hour)
			}
		}
	})
}
