//go:build integration

package kafka

import (
	"encoding/base64"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/fresnel/fresnel/test/harness"
	"github.com/fresnel/fresnel/test/harness/sdkapp"
)

// event is part of a LogEvent, as read_messages.py prints it.
type event struct {
	ID, Checksum, Timestamp string
	Name                    string
	Service                 string `json:"service_id"`
	TimeUnixNano            int64  `json:"time_unix_nano"`
	TraceID                 string `json:"trace_id"`
	Severity                int    `json:"severity_number"`
	Payload                 any
	Tags                    tags
	Resource                tags `json:"resource_tags"`
}

type tags []map[string]json.RawMessage

// typed gives each tag as the name and the JSON of the value that is set.
func (list tags) typed() map[string]string {
	values := map[string]string{}
	for _, tag := range list {
		key := strings.Trim(string(tag["key"]), `"`)
		for field, value := range tag {
			if field != "key" && string(value) != "null" {
				values[key] += field + " " + string(value)
			}
		}
	}
	return values
}

func readWithFastavro(t *testing.T, broker *harness.Kafka, topic string) (events []event) {
	var lines, stderr strings.Builder
	require.NoError(t, broker.Read(topic, func(message *kgo.Record) error {
		lines.WriteString(base64.StdEncoding.EncodeToString(message.Value) + "\n")
		return nil
	}))
	cmd := exec.CommandContext(t.Context(), harness.Tool(t, "fastavro/bin/python"), "read_messages.py", harness.InRepository(t, "docs/log-event.avsc"))
	cmd.Env, cmd.Stdin, cmd.Stderr = []string{}, strings.NewReader(lines.String()), &stderr
	printed, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	require.NoError(t, json.Unmarshal(printed, &events))
	slices.SortFunc(events, func(a, b event) int { return strings.Compare(a.Service+a.ID, b.Service+b.ID) })
	return events
}

func testFastavro(t *testing.T, broker *harness.Kafka) {
	site, tiers, writer := tiersOn(t, broker, "avro")
	writer.Start()
	tiers.Gateway.Start()
	tiers.Agent.Set("processors::checksum::ledger::interval: 1h").Start() // so that it has only a first and a last entry

	at := time.Date(2026, time.January, 5, 9, 0, 0, 123456789, time.UTC)
	fields := map[string]any{
		"message": []byte{0xff, 0}, "user": "Zoë", "status": -1, "seconds": 0.5, "cached": true, "digest": []byte{0xfe},
		"items": []any{1, "two"}, "kubernetes": map[string]any{"pod_name": "cart-1", "labels": map[string]any{"app": "cart"}},
	}
	entry := harness.AppendEntry(nil, at, uint32(len(fields)))
	for key, value := range fields {
		var err error
		entry, err = msgp.AppendIntf(msgp.AppendString(entry, key), value)
		require.NoError(t, err)
	}
	require.NoError(t, harness.SendOnce(tiers.Forward, harness.NewFrame("kube", 0, entry, 1)))
	trace := sdkapp.OverGRPC(t, "shop", tiers.GRPC).Emit(t)
	const ledger = "events WHERE name = 'fresnel.ledger'"
	writer.Until("storing both records", func() bool { return site.Count("logs") == 2 && site.Count(ledger) == 1 })
	require.NoError(t, tiers.Agent.Stop())
	writer.Until("storing the ledger's last entry", func() bool { return site.Count(ledger) == 2 })

	events := readWithFastavro(t, broker, "avro")
	require.Len(t, events, 4)
	cart, opening, closing, shop := events[0], events[1], events[2], events[3]
	type seal struct{ Service, ID, Checksum string }
	assert.Equal(t, harness.Query[seal](site, "SELECT service, id, checksum FROM logs ORDER BY service"),
		[]seal{{cart.Service, cart.ID, cart.Checksum}, {shop.Service, shop.ID, shop.Checksum}})
	type ledgerEntry struct {
		ID, Checksum, Name string
		Body               any
	}
	assert.Equal(t, harness.Query[ledgerEntry](site, "SELECT id, checksum, name, body FROM "+ledger+" ORDER BY id"), []ledgerEntry{
		{opening.ID, opening.Checksum, opening.Name, opening.Payload}, {closing.ID, closing.Checksum, closing.Name, closing.Payload},
	})

	assert.Equal(t, "cart", cart.Service)
	assert.Equal(t, "2026-01-05T09:00:00.123456+00:00", cart.Timestamp)
	assert.Equal(t, at.UnixNano(), cart.TimeUnixNano)
	assert.Equal(t, map[string]any{"base64": "/wA="}, cart.Payload)
	assert.Equal(t, map[string]string{
		"fluent.tag": `string_value "kube"`,
		"user":       `string_value "Zo\u00eb"`,
		"status":     `long_value -1`,
		"seconds":    `double_value 0.5`,
		"cached":     `boolean_value true`,
		"digest":     `bytes_value {"base64": "/g=="}`,
		"items":      `json_value "[1,\"two\"]"`,
	}, cart.Tags.typed())
	assert.Equal(t, `string_value "cart-1"`, cart.Resource.typed()["k8s.pod.name"])

	assert.Equal(t, "card declined", shop.Payload)
	assert.Equal(t, trace, shop.TraceID)
	assert.Equal(t, 17, shop.Severity)
	assert.Equal(t, map[string]string{"order": "long_value 9007199254740993"}, shop.Tags.typed())
}
