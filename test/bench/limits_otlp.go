package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/fresnel/fresnel/test/harness"
)

const (
	// budget is what admission and the kafka receiver make of the small container.
	budget = 409 * mib / 4
	// crowd is how many requests come at once.
	crowd = 8

	admitting = `
extensions:
  admission: ${env:ADMISSION}
  state: {url: ./state.db}
receivers:
  otlp:
    protocols:
      %s: {endpoint: "${env:ENDPOINT}", middlewares: [id: admission]%s}
processors:
  checksum: {mode: seal}
  schema_evolution: {}
  schema_evolution/bodies: {parse_json_body: true}
  spool: {directory: ./queue}
  policy: {document: %q}
exporters:
  nop:
  parquet: {url: ./lake, spool: {directory: ./spool}, state: state}
  kafka: {brokers: [%q], logs: {topic: strain, encoding: avro}, producer: {max_message_bytes: %d}, topic_from_attribute: topic}
service:
  extensions: [admission, state]
  pipelines:
    %s
`
	logsToLake = "logs: {receivers: [otlp], processors: [checksum, schema_evolution], exporters: [parquet]}"
	parsing    = "logs: {receivers: [otlp], processors: [checksum, schema_evolution/bodies], exporters: [parquet]}"
	agent      = "logs: {receivers: [otlp], processors: [checksum, spool], exporters: [nop]}"
	gateway    = "logs: {receivers: [otlp], processors: [policy], exporters: [kafka]}"
)

// An otlpStrain sends a crowd of requests that each take nearly all of a limit, after one that is past it.
type otlpStrain struct {
	name, pipeline string
	signal         signal
	path           string // or none, for gRPC
	request        func(n int) []byte
	most, items    int // the n that is just within the limit, and its items
}

const (
	mostRecords, mostSpans, mostPoints = budget / 180, budget / 292, budget / 100
)

var otlpStrains = []otlpStrain{
	{"empty records to the lake", logsToLake, logSignal, "/v1/logs", emptyItems, mostRecords, mostRecords},
	{"the same as JSON", logsToLake, logSignal, "/v1/logs", emptyJSON, mostRecords, mostRecords},
	{"the same over gRPC", logsToLake, logSignal, "", emptyItems, mostRecords, mostRecords},
	{"the same to an agent's spool", agent, logSignal, "", emptyItems, mostRecords, mostRecords},
	{"the same through a gateway", gateway, logSignal, "", emptyItems, mostRecords, mostRecords},
	{"empty spans", "traces: {receivers: [otlp], processors: [schema_evolution], exporters: [parquet]}", spanSignal, "/v1/traces", emptyItems, mostSpans, mostSpans},
	{"empty points", "metrics: {receivers: [otlp], exporters: [parquet]}", metricSignal, "/v1/metrics", emptyPoints, mostPoints, mostPoints},
	{"a record of a million attributes", logsToLake, logSignal, "", recordOfKeys, 1_000_000, 1},
	{"the same through a gateway", gateway, logSignal, "", recordOfKeys, 1_000_000, 1},
	{"a resource that takes 4 GiB when it is repeated", logsToLake, logSignal, "", sharing, 4000, 4000},
	{"the same resource through a gateway", gateway, logSignal, "", sharing, 200, 200},
	{"a resource that takes 64 MiB over its hours", logsToLake, logSignal, "", sharingOverHours, 60, 60},
	{"JSON bodies through a gateway", gateway, logSignal, "", jsonBodies, 19, 19},
	{"records of 19 MiB to the lake", logsToLake, logSignal, "/v1/logs", recordOfSize, 19 * mib, 1},
	{"the same to an agent's spool", agent, logSignal, "", recordOfSize, 19 * mib, 1},
	{"the same through a gateway", gateway, logSignal, "", recordOfSize, 19 * mib, 1},
}

// An otlpRun is how a strain is run. What is unset is as usual.
type otlpRun struct {
	otlpStrain
	senders           int
	grpcMiB, kafkaMiB int    // the largest message of each
	admission         string // its memory
	in                container
}

var (
	escapesToLake    = otlpStrain{"19 MiB of escapes to the lake", logsToLake, logSignal, "/v1/logs", recordOfEscapes, 19 * mib, 1}
	escapesToGateway = otlpStrain{"19 MiB of escapes through a gateway", gateway, logSignal, "", recordOfEscapes, 19 * mib, 1}
)

var specialRuns = []otlpRun{
	// What is taken apart, and what escapes add, is not weighed.
	{otlpStrain: otlpStrain{"JSON bodies of 1 MiB, parsed", parsing, logSignal, "", jsonBodies, 11, 11}, admission: "12MiB"},
	{otlpStrain: escapesToLake, in: 2 * small},
	{otlpStrain: escapesToGateway, in: 2 * small, admission: "20MiB"},
	{otlpStrain: otlpStrain{"JSON that nests 10,000 messages, from 200 senders", logsToLake, logSignal, "/v1/logs", nestedJSON, 4990, 1}, senders: 200},
	{otlpStrain: otlpStrain{"the same nesting to an agent's spool", agent, logSignal, "/v1/logs", nestedJSON, 4990, 1}, senders: 200},
	{otlpStrain: otlpStrain{"a Kafka message of 63 MiB from a gateway", gateway, logSignal, "", recordOfSize, 63 * mib, 1}, senders: 1, grpcMiB: 72, kafkaMiB: 64},
	{otlpStrain: otlpStrain{"a dead letter of 63 MiB in a gateway", gateway, logSignal, "", recordOfSize, 63 * mib, 1}, senders: 1, grpcMiB: 72},
	{otlpStrain: otlpStrain{"records for 1,001 topics through a gateway", gateway, logSignal, "", forTopics, 1001, 1001}, senders: 1},
}

// otlpLimits gives the peak memory of each tier at the limits of an OTLP request.
func (b bench) otlpLimits() error {
	root, err := harness.Root()
	if err != nil {
		return err
	}
	var runs []otlpRun
	for _, s := range otlpStrains {
		runs = append(runs, otlpRun{otlpStrain: s})
	}
	return withBroker(65*mib, func(broker *harness.Kafka) error {
		if err := broker.CreateTopics("strain"); err != nil {
			return err
		}
		for _, r := range append(runs, specialRuns...) {
			r.senders, r.in = cmp.Or(r.senders, crowd), cmp.Or(r.in, small)
			b.try(r.name, r.in, func() (usage, error) { return b.runIn(r.in, r.trial(root, broker.Address)) })
		}
		return nil
	})
}

func (r otlpRun) trial(root, broker string) trial {
	protocol, size := "http", ""
	if r.path == "" {
		protocol, size = "grpc", fmt.Sprint(", max_recv_msg_size_mib: ", cmp.Or(r.grpcMiB, 20))
	}
	p := pipeline{signal: r.signal, config: fmt.Sprintf(admitting, protocol, size, root+"/examples/policy.yaml", broker, cmp.Or(r.kafkaMiB, 24)*mib, r.pipeline)}
	if strings.Contains(r.pipeline, "parquet") {
		p.filled = []string{"*"}
	}
	admission := "ADMISSION={}"
	if r.admission != "" {
		admission = "ADMISSION={memory: " + r.admission + "}"
	}
	return trial{pipeline: p, env: []string{admission}, records: r.senders * r.items, offer: r.offer}
}

var (
	errBusy     = errors.New("try again")
	namesALimit = regexp.MustCompile(`would take about|nests over|too large|larger than max`)
)

func (r otlpRun) offer(endpoint string) error {
	if r.pipeline != gateway { // which has no limit on a repeated resource
		if err := r.send(endpoint, r.request(2*r.most)); err == nil || errors.Is(err, errBusy) {
			return errors.New("a request past the limit was not refused for good")
		} else if !namesALimit.MatchString(err.Error()) {
			return fmt.Errorf("a request past the limit failed for another cause: %w", err)
		}
	}
	request := r.request(r.most)
	var senders errgroup.Group
	for range r.senders {
		senders.Go(func() error {
			for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(time.Second) {
				if err := r.send(endpoint, request); !errors.Is(err, errBusy) || time.Now().After(deadline) {
					return err
				}
			}
		})
	}
	return senders.Wait()
}

func (s otlpStrain) send(endpoint string, request []byte) error {
	if s.path == "" {
		return exportOnce(endpoint, request)
	}
	mediaType := "application/x-protobuf"
	if request[0] == '{' {
		mediaType = "application/json"
	}
	response, err := http.Post("http://"+endpoint+s.path, mediaType, bytes.NewReader(request))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusServiceUnavailable:
		return errBusy
	default:
		cause, _ := io.ReadAll(response.Body) // it only explains
		return fmt.Errorf("%s: %q", response.Status, cause)
	}
}

func exportOnce(endpoint string, request []byte) error {
	var verbatim emptypb.Empty
	verbatim.ProtoReflect().SetUnknown(request)
	conn, err := grpc.NewClient(endpoint, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	err = conn.Invoke(context.Background(), "/opentelemetry.proto.collector.logs.v1.LogsService/Export", &verbatim, new(emptypb.Empty))
	if status.Code(err) == codes.Unavailable && !strings.Contains(err.Error(), "connection refused") {
		return fmt.Errorf("%w: %w", errBusy, err)
	}
	return err
}
