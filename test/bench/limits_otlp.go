package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/fresnel/fresnel/test/harness"
)

const (
	// budget is what admission and the kafka receiver make of softLimit.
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
  kafka: {brokers: [%q], logs: {topic: strain, encoding: avro}, producer: {max_message_bytes: 24MiB}}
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

// within puts fields in the message at a path of field numbers.
func within(fields []byte, path ...protowire.Number) []byte {
	for _, number := range slices.Backward(path) {
		fields = protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), fields)
	}
	return fields
}

// emptyItems are records or spans, which have the same numbers.
func emptyItems(n int) []byte { return within(bytes.Repeat(within(nil, 2), n), 1, 2) }

func emptyPoints(n int) []byte { return within(bytes.Repeat(within(nil, 1), n), 1, 2, 2, 5) }

func emptyJSON(n int) []byte {
	return []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{}` + strings.Repeat(",{}", n-1) + "]}]}]}")
}

func recordOfKeys(n int) []byte {
	var record []byte
	for i := range n {
		record = append(record, within(slices.Concat(within([]byte(strconv.Itoa(i)), 1), within(nil, 2, 1)), 6)...)
	}
	return within(record, 1, 2, 2)
}

// recordOfSize has a body that compresses only to half.
func recordOfSize(n int) []byte {
	noise := make([]byte, n/2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return within(hex.AppendEncode(nil, noise), 1, 2, 2, 5, 1)
}

func jsonBodies(n int) []byte {
	body := slices.Concat([]byte(`{"a":`), jsonArray(mib/2-4), []byte("}"))
	return within(bytes.Repeat(within(body, 2, 5, 1), n), 1, 2)
}

// sharing gives records whose resource takes a mebibyte.
func sharing(n int) []byte {
	attribute := slices.Concat(within([]byte("k"), 1), within(bytes.Repeat([]byte("x"), mib), 2, 1))
	return within(slices.Concat(within(attribute, 1, 1), within(bytes.Repeat(within(nil, 2), n), 2)), 1)
}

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
	{"JSON bodies of 1 MiB, parsed", parsing, logSignal, "", jsonBodies, 11, 11},
	{"JSON bodies through a gateway", gateway, logSignal, "", jsonBodies, 19, 19},
	{"records of 19 MiB to the lake", logsToLake, logSignal, "/v1/logs", recordOfSize, 19 * mib, 1},
	{"the same to an agent's spool", agent, logSignal, "", recordOfSize, 19 * mib, 1},
	{"the same through a gateway", gateway, logSignal, "", recordOfSize, 19 * mib, 1},
}

// otlpLimits gives the peak memory of each tier at the limits of an OTLP request.
func (b bench) otlpLimits() (figures []figure, err error) {
	root, err := harness.Root()
	if err != nil {
		return nil, err
	}
	err = withBroker(24*mib, func(broker *harness.Kafka) error {
		if err := broker.CreateTopics("strain"); err != nil {
			return err
		}
		for _, s := range otlpStrains {
			protocol, size := "http", ""
			if s.path == "" {
				protocol, size = "grpc", ", max_recv_msg_size_mib: 20"
			}
			p := pipeline{signal: s.signal, config: fmt.Sprintf(admitting, protocol, size, root+"/examples/policy.yaml", broker.Address, s.pipeline)}
			if strings.Contains(s.pipeline, "parquet") {
				p.filled = []string{"*"}
			}
			admission := "ADMISSION={}"
			if s.pipeline == parsing { // what it takes apart is not weighed
				admission = "ADMISSION={memory: 12MiB}"
			}
			peak, err := b.underCap(s.name, trial{pipeline: p, env: []string{admission}, records: crowd * s.items, offer: s.offer})
			if err != nil {
				return err
			}
			figures = append(figures, peak)
		}
		return nil
	})
	return figures, err
}

var errBusy = errors.New("try again")

func (s otlpStrain) offer(endpoint string) error {
	if s.pipeline != gateway { // which has no limit on a repeated resource
		if err := s.send(endpoint, s.request(2*s.most)); err == nil || errors.Is(err, errBusy) {
			return errors.New("a request past the limit was not refused for good")
		}
	}
	request := s.request(s.most)
	var senders errgroup.Group
	for range crowd {
		senders.Go(func() error {
			for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(time.Second) {
				if err := s.send(endpoint, request); !errors.Is(err, errBusy) || time.Now().After(deadline) {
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
		return errors.New(response.Status)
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
	if status.Code(err) == codes.Unavailable {
		return fmt.Errorf("%w: %w", errBusy, err)
	}
	return err
}
