package main

import (
	"bytes"
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// sparkLimits has `fresnel query` read three batches of the largest size, and one past it.
func (b bench) sparkLimits(site ordealSite) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error { return speakSpark(stream) }))
	go func() { _ = server.Serve(listener) }() // until Stop
	defer server.Stop()
	args := []string{"query", "--lake", ".", "--format", "csv", "--engine", "sc://" + listener.Addr().String()}
	for _, o := range []ordeal{
		{name: "query: Spark's batches of 90 MiB, its default", args: append(args, "SELECT 90"), prints: "the end", in: small},
		{name: "query: Spark's batches of 255 MiB", args: append(args, "SELECT 255"), prints: "the end", in: 1536},
		{name: "query: a batch past 256 MiB", args: append(args, "SELECT 257"), refusal: "larger than max", in: small},
	} {
		b.try(o.name, o.in, func() (usage, error) { return site.run(o) })
	}
	return nil
}

var parseOnly, selected = regexp.MustCompile(`parse_only_\w+`), regexp.MustCompile(`SELECT (\d+)`)

// speakSpark stands in for Spark Connect. It answers SELECT n with batches of n MiB.
func speakSpark(stream grpc.ServerStream) (err error) {
	var message emptypb.Empty
	if err := stream.RecvMsg(&message); err != nil {
		return err
	}
	request, responses := message.ProtoReflect().GetUnknown(), [][]byte{nil}
	if name := parseOnly.Find(request); name != nil {
		responses[0] = batchOf(1, fmt.Sprintf("== Parsed Logical Plan ==\nCTE [q]\n+- 'Project [unresolvedalias('%s", name))
	} else if match := selected.FindSubmatch(request); match != nil {
		var size int
		_, _ = fmt.Sscan(string(match[1]), &size) // it is a number
		batch := batchOf(size<<10, strings.Repeat("x", 1020))
		responses = [][]byte{batch, batch, batch, batchOf(1, "the end")}
	}
	for i := 0; i < len(responses) && err == nil; i++ {
		message.ProtoReflect().SetUnknown(responses[i])
		err = stream.SendMsg(&message)
	}
	return err
}

// batchOf gives a response with one column of text.
func batchOf(rows int, text string) []byte {
	schema := arrow.NewSchema([]arrow.Field{{Name: "text", Type: arrow.BinaryTypes.String}}, nil)
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for range rows {
		builder.Field(0).(*array.StringBuilder).Append(text)
	}
	var data bytes.Buffer
	w := ipc.NewWriter(&data, ipc.WithSchema(schema))
	_, _ = w.Write(builder.NewRecordBatch()), w.Close() // a buffer takes everything
	return within(data.Bytes(), 2, 2)
}
