package harness

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"golang.org/x/sync/errgroup"
)

// RecordsPerFrame is the size of a Load's frames.
const RecordsPerFrame = 100

const loadConnections = 3

// Load sends numbered records, and remembers which were acked, across any number of restarts.
// The zero value is ready to use.
type Load struct {
	Pause time.Duration // after each ack, to keep a long run small

	frames atomic.Int64 // begun so far

	mu    sync.Mutex
	acked []int // frame numbers
}

// frame spreads its records over three hours, so that one roll writes several files.
func (l *Load) frame() (int, Frame) {
	number := int(l.frames.Add(1)) - 1
	var entries []byte
	for n := number * RecordsPerFrame; n < (number+1)*RecordsPerFrame; n++ {
		entries = AppendEntry(entries, time.Now().Add(-time.Duration(n%3)*time.Hour), 1)
		body := fmt.Sprintf("%d %x", n, sha256.Sum256([]byte(strconv.Itoa(n))))
		entries = msgp.AppendString(msgp.AppendString(entries, "message"), body)
	}
	return number, NewFrame("load", number, entries, RecordsPerFrame)
}

// Start sends frames over several connections, each until it breaks. The function that it
// returns lets the frames in flight finish, and gives the first error of any connection.
func (l *Load) Start(endpoint string) (stop func() error) {
	var stopping atomic.Bool
	var senders errgroup.Group
	for range loadConnections {
		senders.Go(func() error {
			sender, err := Dial(endpoint)
			if err != nil {
				return err
			}
			defer sender.Close()
			for !stopping.Load() {
				number, frame := l.frame()
				if err := sender.Send(frame); err != nil {
					return err
				}
				l.mu.Lock()
				l.acked = append(l.acked, number)
				l.mu.Unlock()
				time.Sleep(l.Pause)
			}
			return nil
		})
	}
	return func() error {
		stopping.Store(true)
		return senders.Wait()
	}
}

// Acked is the number of frames acked so far.
func (l *Load) Acked() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.acked)
}

// WaitAcks waits until a collector has acked some more frames.
func (l *Load) WaitAcks(collector *Process, more int) error {
	goal := l.Acked() + more
	return collector.WaitFor(fmt.Sprintf("%d more acks", more), func() bool { return l.Acked() >= goal })
}

// CheckStored checks that the site's lake holds each acked record once, any other at most once,
// and all of them unchanged. Call it once the load has stopped.
func (l *Load) CheckStored(s *Site) {
	s.t.Helper()
	type tally struct{ Frame, Rows, Records, IDs, Intact int }
	stored := map[int]tally{}
	for _, row := range Query[tally](s, fmt.Sprintf(`
		SELECT split_part(body, ' ', 1)::BIGINT // %d AS frame, count(*) AS rows, count(DISTINCT body) AS records,
			count(DISTINCT id) AS ids, count_if(split_part(body, ' ', 2) = sha256(split_part(body, ' ', 1))) AS intact
		FROM logs WHERE service = 'load' GROUP BY ALL`, RecordsPerFrame)) {
		stored[row.Frame] = row
		require.Equal(s.t, tally{row.Frame, row.Rows, row.Rows, row.Rows, row.Rows}, row, "records were doubled or changed")
	}
	require.NotEmpty(s.t, l.acked)
	var lost []int
	for _, number := range l.acked {
		if stored[number].Rows != RecordsPerFrame {
			lost = append(lost, number)
		}
	}
	assert.Empty(s.t, lost, "of %d acked frames, these are missing in whole or in part", len(l.acked))
	s.t.Logf("%d frames sent, %d acked, %d stored", l.frames.Load(), len(l.acked), len(stored))
}
