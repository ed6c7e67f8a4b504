package profilecmd

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	barWidth  = 30
	eraseLine = "\r\x1b[K"
)

// bar rewrites one line on a terminal. Anywhere else it adds a line now and then.
type bar struct {
	out      io.Writer
	terminal bool
	started  time.Time

	mu          sync.Mutex
	done, total int
	shown       time.Time
}

func newBar(out io.Writer, total int) *bar {
	file, ok := out.(*os.File)
	return &bar{out: out, terminal: ok && term.IsTerminal(int(file.Fd())), total: total, started: time.Now(), shown: time.Now()}
}

func (b *bar) advance() {
	b.mu.Lock()
	defer b.mu.Unlock()
	before, after, every := "", "\n", 10*time.Second
	if b.done++; b.terminal {
		before, after, every = eraseLine, "", 100*time.Millisecond
	}
	if time.Since(b.shown) < every {
		return
	}
	b.shown = time.Now()
	left := time.Since(b.started) / time.Duration(b.done) * time.Duration(b.total-b.done)
	fmt.Fprintf(b.out, "%s[%-*s] %d of %d tables, %v left%s", before, barWidth, strings.Repeat("=", barWidth*b.done/b.total), b.done, b.total, left.Round(time.Second), after)
}

func (b *bar) clear() {
	if b.terminal {
		fmt.Fprint(b.out, eraseLine)
	}
}
