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

// LoadConnections is how many frames a Load has in flight at most.
const LoadConnections = 3

const redialPause = 200 * time.Millisecond

// Load sends numbered records, and remembers which were acked, across any number of restarts.
// The zero value is ready to use.
type Load struct {
	Pause time.Duration // after each ack, to keep a long run small

	frames atomic.Int64 // begun so far

	mu             sync.Mutex
	acked, unacked []int // frame numbers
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
	wait := l.sendWhile(endpoint, func() bool { return !stopping.Load() })
	return func() error {
		stopping.Store(true)
		return wait()
	}
}

// Send is like Start, but sends a number of frames. The function that it returns waits for their acks.
func (l *Load) Send(endpoint string, frames int) (wait func() error) {
	var begun atomic.Int64
	return l.sendWhile(endpoint, func() bool { return begun.Add(1) <= int64(frames) })
}

// Persist is like Start, but replaces each connection that breaks. A frame is still never sent twice.
func (l *Load) Persist(endpoint string) (stop func()) {
	var stopping atomic.Bool
	more := func() bool { return !stopping.Load() }
	var senders sync.WaitGroup
	for range LoadConnections {
		senders.Go(func() {
			for more() && l.connect(endpoint, more) != nil {
				time.Sleep(redialPause)
			}
		})
	}
	return func() {
		stopping.Store(true)
		senders.Wait()
	}
}

func (l *Load) sendWhile(endpoint string, more func() bool) (wait func() error) {
	var senders errgroup.Group
	for range LoadConnections {
		senders.Go(func() error { return l.connect(endpoint, more) })
	}
	return senders.Wait
}

func (l *Load) connect(endpoint string, more func() bool) error {
	sender, err := Dial(endpoint)
	if err != nil {
		return err
	}
	defer sender.Close()
	for more() {
		number, frame := l.frame()
		err := sender.Send(frame)
		l.mu.Lock()
		if err != nil {
			l.unacked = append(l.unacked, number)
			l.mu.Unlock()
			return err
		}
		l.acked = append(l.acked, number)
		l.mu.Unlock()
		time.Sleep(l.Pause)
	}
	return nil
}

// Unacked is the number of frames so far whose connection broke before their ack.
func (l *Load) Unacked() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.unacked)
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
	assert.Zero(s.t, l.CheckDelivered(s), "records were doubled")
}

// CheckDelivered is CheckStored for a path that replays: a record may have several rows, but only
// one id. It returns the number of rows that are replays.
func (l *Load) CheckDelivered(s *Site) (replays int) {
	s.t.Helper()
	stored := l.tally(s)
	for _, row := range stored {
		require.Equal(s.t, tally{row.Frame, row.Rows, row.Records, row.Records, row.Rows}, row, "records were changed, or sealed twice")
		replays += row.Rows - row.Records
	}
	require.Positive(s.t, l.Acked())
	assert.Empty(s.t, l.lost(stored), "of %d acked frames, these are missing in whole or in part", l.Acked())
	s.t.Logf("%d frames sent, %d acked, %d stored; %d rows are replays", l.frames.Load(), l.Acked(), len(stored), replays)
	return replays
}

// Delivered reports whether the site's lake has every record that was acked so far.
func (l *Load) Delivered(s *Site) bool {
	s.t.Helper()
	return len(l.lost(l.tally(s))) == 0
}

// StoredUnacked is the number of unacked frames that the site's lake has. It must have each whole or not at all.
func (l *Load) StoredUnacked(s *Site) (frames int) {
	s.t.Helper()
	stored := l.tally(s)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, number := range l.unacked {
		if row, found := stored[number]; found {
			assert.Equal(s.t, RecordsPerFrame, row.Records, "frame %d is stored in part", number)
			frames++
		}
	}
	return frames
}

// tally is what a lake has of one frame, with every copy.
type tally struct{ Frame, Rows, Records, IDs, Intact int }

func (l *Load) tally(s *Site) map[int]tally {
	s.t.Helper()
	stored := map[int]tally{}
	for _, row := range Query[tally](s, fmt.Sprintf(`
		SELECT split_part(body, ' ', 1)::BIGINT // %d AS frame, count(*) AS rows, count(DISTINCT body) AS records,
			count(DISTINCT id) AS ids, count_if(split_part(body, ' ', 2) = sha256(split_part(body, ' ', 1))) AS intact
		FROM logs WHERE service = 'load' GROUP BY ALL`, RecordsPerFrame), "--raw") {
		stored[row.Frame] = row
	}
	return stored
}

func (l *Load) lost(stored map[int]tally) (frames []int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, number := range l.acked {
		if stored[number].Records != RecordsPerFrame {
			frames = append(frames, number)
		}
	}
	return frames
}
