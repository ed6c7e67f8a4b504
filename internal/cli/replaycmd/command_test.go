package replaycmd

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/IBM/sarama/mocks"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
	"go.uber.org/zap"

	"github.com/fresnel/fresnel/internal/cli"
	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/disk"
	"github.com/fresnel/fresnel/internal/kafka/kafkatest"
	"github.com/fresnel/fresnel/internal/kafka/letters"
)

func run(t *testing.T, args ...string) (string, error) {
	cmd := New(confmap.ResolverSettings{ProviderFactories: []confmap.ProviderFactory{yamlprovider.NewFactory(), envprovider.NewFactory()}})
	var out strings.Builder
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func letter(component, topic, value string) deadletter.Letter {
	box := deadletter.NewBox(deadletter.DefaultConfig(), nil, deadletter.Note{Component: component, Signal: "logs", Encoding: "otlp_proto"}, nil)
	return box.Address(deadletter.Letter{
		Note: deadletter.Note{Topic: topic}, Key: []byte("key"), Headers: []deadletter.Header{{Key: "h", Value: []byte("1")}}, Value: []byte(value),
	}, deadletter.TooLarge, errors.New("too \x1b[31mlarge"))
}

// folderOf keeps letters in one file.
func folderOf(t *testing.T, all ...deadletter.Letter) string {
	cfg := deadletter.DefaultConfig()
	cfg.Directory = t.TempDir()
	require.NoError(t, deadletter.NewBox(cfg, disk.OS, deadletter.Note{}, zap.NewNop()).Put(t.Context(), all))
	return cfg.Directory
}

func wrapped(l deadletter.Letter) *kgo.Record {
	message := letters.Wrap(&l, "dead")
	record := &kgo.Record{Topic: message.Topic, Value: message.Value}
	for _, h := range message.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: string(h.Key), Value: h.Value})
	}
	return record
}

func values(records []*kgo.Record) (all []string) {
	for _, record := range records {
		all = append(all, string(record.Value))
	}
	return all
}

func TestLettersGoBackUnchangedAndOnlyOnce(t *testing.T) {
	cluster := kafkatest.New(t, kfake.SeedTopics(1, "logs", "other"))
	const own = "exporters::kafka"
	folder := folderOf(t, letter(own, "logs", "a"), letter(own, "no good", "b"), letter("exporters::kafka/eu", "logs", "c"))
	t.Setenv("BROKER", cluster.Address())
	config := fmt.Sprintf(`yaml:exporters::kafka: {brokers: ["${BROKER}"], logs: {topic: logs}, dead_letter: {directory: %q}}`, folder)

	out, err := run(t, "--config", config, "--list")
	require.NoError(t, err)
	assert.Contains(t, out, `exporters::kafka  logs  too_large  topic="no good"  1 B  "too \x1b[31mlarge"`)
	assert.Contains(t, out, "letters: 3\n")
	require.Zero(t, cluster.Size("logs"))

	out, err = run(t, "--config", config)
	require.ErrorIs(t, err, cli.ErrFound)
	assert.Contains(t, out, "--topic replaces")
	assert.Contains(t, out, "it belongs to exporters::kafka/eu")
	assert.Contains(t, out, "sent: 1, left: 2\n")
	sent := cluster.Read("logs")
	require.Equal(t, []string{"a"}, values(sent))
	assert.Equal(t, "key", string(sent[0].Key))
	assert.Equal(t, []kgo.RecordHeader{{Key: "h", Value: []byte("1")}}, sent[0].Headers)

	for _, flags := range [][]string{{"--keep"}, {}} {
		_, err = run(t, append(flags, "--brokers", cluster.Address(), "--topic", "other", folder)...)
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"b", "c", "b", "c"}, values(cluster.Read("other")))
	files, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestLetterThatIsLeftInATopicHoldsUpNoOther(t *testing.T) {
	cluster := kafkatest.New(t, kfake.SeedTopics(1, "logs", "dead"))
	cluster.Produce(&kgo.Record{Topic: "dead", Value: []byte("a stranger's")}, wrapped(letter("c", "no good", "a")), wrapped(letter("c", "logs", "b")))
	from := []string{"--brokers", cluster.Address(), "--from-topic", "dead"}

	out, err := run(t, from...)
	require.ErrorIs(t, err, cli.ErrFound)
	assert.Contains(t, out, "offset 0: it has no header")
	assert.Equal(t, []string{"b"}, values(cluster.Read("logs")))
	for _, want := range []string{"sent: 1, left: 0\n", "sent: 0, left: 0\n"} {
		out, err = run(t, append(from, "--topic", "logs")...)
		require.NoError(t, err)
		assert.Equal(t, want, out)
	}
	assert.Equal(t, []string{"b", "a"}, values(cluster.Read("logs")))
}

func TestALetterCountsWithItsKeyAndHeaders(t *testing.T) {
	half := make([]byte, mostAtOnce/2)
	assert.Greater(t, sizeOf(&sarama.ConsumerMessage{Key: half, Headers: []*sarama.RecordHeader{{Value: half}}}), mostAtOnce)
	assert.Less(t, mostAtOnce/sizeOf(new(sarama.ConsumerMessage)), 20_000, "empty letters at once")
}

func TestATopicMayEndInATransactionMarker(t *testing.T) {
	cluster := kafkatest.New(t, kfake.SeedTopics(1, "logs", "dead"))
	cluster.Serve("dead", []kafkatest.Batch{{Producer: 1, Records: []*kgo.Record{wrapped(letter("c", "logs", "a"))}}, {Producer: 1, Commit: true}})
	for _, want := range []string{"sent: 1, left: 0\n", "sent: 0, left: 0\n"} {
		out, err := run(t, "--brokers", cluster.Address(), "--from-topic", "dead")
		require.NoError(t, err)
		assert.Equal(t, want, out)
	}
	assert.Equal(t, []string{"a"}, values(cluster.Read("logs")))
}

// sarama then closes both of its channels, and a select takes either.
func TestRetentionThatOvertakesAReplayIsAnError(t *testing.T) {
	for range 50 {
		consumer := mocks.NewConsumer(t, nil)
		consumer.ExpectConsumePartition("dead", 0, 0).YieldError(sarama.ErrOffsetOutOfRange).AsyncClose()
		source := &letterTopic{name: "dead", consumer: consumer}
		require.ErrorIs(t, source.read(t.Context(), stretch{end: 1}), sarama.ErrOffsetOutOfRange)
	}
}

func TestALetterGoesToThePartitionThatItsExporterWouldChoose(t *testing.T) {
	const partitions = 16
	cluster := kafkatest.New(t, kfake.SeedTopics(partitions, "logs"))
	config := fmt.Sprintf("yaml:exporters::kafka: {brokers: [%q], record_partitioner: {sticky_key: {hasher: murmur2}}}", cluster.Address())
	_, err := run(t, "--config", config, folderOf(t, letter("exporters::kafka", "logs", "a")))
	require.NoError(t, err)
	sent := cluster.Read("logs")[0]
	assert.EqualValues(t, kgo.StickyKeyPartitioner(nil).ForTopic("logs").Partition(sent, partitions), sent.Partition)
}

func TestLettersStayWhileKafkaIsAway(t *testing.T) {
	cluster := kafkatest.New(t)
	address, folder := cluster.Address(), folderOf(t, letter("c", "logs", "a"))
	cluster.Close()
	_, err := run(t, "--brokers", address, "--timeout", "200ms", folder)
	require.Error(t, err)
	assert.NotErrorIs(t, err, cli.ErrFound)
	out, _ := run(t, "--list", folder)
	assert.Contains(t, out, "letters: 1\n")
}

func TestSpoolsLettersGoToOTLP(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, []string{"/v1/logs", "application/x-protobuf", "Bearer secret"}, []string{r.URL.Path, r.Header.Get("Content-Type"), r.Header.Get("Authorization")})
		switch body, _ := io.ReadAll(r.Body); string(body) {
		case "bad":
			http.Error(w, "no", http.StatusBadRequest)
		case "moved":
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	folder := folderOf(t, letter("processors::spool", "", "bad"), letter("processors::spool", "", "moved"), letter("processors::spool", "", "good"))
	token := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(token, []byte("secret\r\n"), 0o600))

	out, err := run(t, folder)
	require.ErrorIs(t, err, cli.ErrFound)
	assert.Contains(t, out, "give --otlp")
	out, err = run(t, "--otlp", server.URL, "--token-file", token, folder)
	require.ErrorIs(t, err, cli.ErrFound)
	assert.Contains(t, out, "400 Bad Request: no")
	assert.Contains(t, out, "sent: 1, left: 2\n")
}

func TestAWrongReceiverIsNamedOnce(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	folder := folderOf(t, letter("processors::spool", "", "a"), letter("processors::spool", "", "b"))
	for url, want := range map[string]string{server.Listener.Addr().String(): "--otlp: want a URL", "http://": "--otlp: want a URL", server.URL: server.URL} {
		out, err := run(t, "--otlp", url, folder)
		require.ErrorContains(t, err, want)
		assert.Empty(t, out)
	}
	out, err := run(t, "--list", folder)
	require.NoError(t, err)
	assert.Contains(t, out, "letters: 2\n")
}

func TestMistakesAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	out, err := run(t)
	require.NoError(t, err)
	assert.Equal(t, "sent: 0, left: 0\n", out)
	for want, args := range map[string][]string{
		"no such file":      {"mistyped"},
		"--topic: found":    {"--topic", "no good"},
		"give --config or":  {"--from-topic", "dead"},
		"no kafka exporter": {"--config", "yaml:exporters::nop: {}"},
		"want one of: exporters::kafka, receivers::kafka/in": {"--config", "yaml:{exporters: {kafka: }, receivers: {kafka/in: }}"},
		"--token-file": {"--config", "yaml:exporters::kafka::auth::sasl: {mechanism: OAUTHBEARER, oauthbearer_token_source: bearertokenauth}"},
	} {
		_, err := run(t, args...)
		assert.ErrorContains(t, err, want)
	}
}
