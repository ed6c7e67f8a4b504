package main

import (
	"cmp"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/tinylib/msgp/msgp"
	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/test/harness"
)

// blindErrands are the limits of Forward for senders that ask for no ack.
var blindErrands = []errand{
	{name: "JSON frames of 16 MiB", play: func(s *stage) error {
		frame := []byte(`["strain",1,{"a":[` + strings.Repeat("1.00000001,", 490_000) + `0],"b":"` + xs(10*mib+800<<10) + `"}]`)
		return s.pour(16, 16, func(int) []byte { return frame })
	}},
	{name: "the same, of too many values", refusal: "over 500000 keys and values", play: func(s *stage) error {
		frame := []byte(`["strain",1,{"a":[` + strings.Repeat("1.0,", 4*mib-10) + `0]}]["strain",1,{}]`)
		return s.pour(16, 16, func(int) []byte { return frame })
	}},
	{name: "Docker's lines of 4 MiB in pieces, on 32 connections", play: func(s *stage) error {
		return s.pour(32, 32, func(connection int) []byte { return pieces(connection, 1, 256) })
	}},
	{name: "257 unfinished lines on each of 32 connections", play: func(s *stage) error {
		return s.pour(32, 32*257, func(connection int) []byte { return pieces(connection, 257, 2) })
	}},
}

// pour sends on some connections at once, and waits for at least so many records.
func (s *stage) pour(connections, records int, stream func(connection int) []byte) error {
	if err := s.start(fullPipeline.config); err != nil {
		return err
	}
	var senders errgroup.Group
	for connection := range connections {
		senders.Go(func() error {
			conn, err := net.Dial("tcp", s.endpoint)
			if err != nil {
				return err
			}
			_, err = conn.Write(stream(connection))
			return cmp.Or(err, conn.Close())
		})
	}
	return cmp.Or(senders.Wait(), s.reach(records, "receiver_accepted_log_records"))
}

// pieces are of 16 KiB, as Docker makes them. Every line gets its first before any gets its second.
func pieces(connection, lines, each int) (b []byte) {
	for piece := 1; piece <= each; piece++ {
		for line := range lines {
			entry := appendPairs(harness.AppendEntry(nil, time.Now(), 5), "log", xs(16<<10), "partial_message", "true",
				"partial_id", fmt.Sprint(connection, "-", line), "partial_ordinal", strconv.Itoa(piece), "partial_last", strconv.FormatBool(piece == each))
			b = append(msgp.AppendString(msgp.AppendArrayHeader(b, 3), "strain"), entry[1:]...)
		}
	}
	return b
}
