package main

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// These spell OTLP requests by hand, since pdata would take as much memory and time to make them as to read them.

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

// recordOfEscapes has an attribute that is spelled as JSON, at six bytes for each.
func recordOfEscapes(n int) []byte {
	items := slices.Concat(within(nil, 1), within(bytes.Repeat([]byte{1}, n), 1, 1))
	return within(slices.Concat(within([]byte("k"), 1), within(items, 2, 5)), 1, 2, 2, 6)
}

func jsonBodies(n int) []byte {
	body := slices.Concat([]byte(`{"a":`), jsonArray(mib/2-4), []byte("}"))
	return within(bytes.Repeat(within(body, 2, 5, 1), n), 1, 2)
}

// sharing gives records whose resource takes a mebibyte.
func sharing(n int) []byte {
	return within(slices.Concat(within(textAttribute("k", xs(mib)), 1, 1), within(bytes.Repeat(within(nil, 2), n), 2)), 1)
}

// sharingOverHours is sharing for records that are an hour apart.
func sharingOverHours(n int) []byte {
	var records []byte
	for i := range n {
		at := time.Now().Add(-time.Duration(i) * time.Hour).UnixNano()
		records = append(records, within(protowire.AppendFixed64(protowire.AppendTag(nil, 1, protowire.Fixed64Type), uint64(at)), 2)...)
	}
	return within(slices.Concat(within(textAttribute("k", xs(mib)), 1, 1), within(records, 2)), 1)
}

func textAttribute(key, text string) []byte {
	return slices.Concat(within([]byte(key), 1), within([]byte(text), 2, 1))
}

func forTopics(n int) []byte {
	var records []byte
	for i := range n {
		records = append(records, within(textAttribute("topic", fmt.Sprint("topic-", i)), 2, 6)...)
	}
	return within(records, 1, 2)
}

// nestedJSON has two messages for each level.
func nestedJSON(levels int) []byte {
	return []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":` + strings.Repeat(`{"arrayValue":{"values":[`, levels) + strings.Repeat("]}}", levels) + "}]}]}]}")
}
