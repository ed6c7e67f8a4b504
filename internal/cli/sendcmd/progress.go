package sendcmd

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/term"

	"github.com/fresnel/fresnel/internal/bytesize"
	"github.com/fresnel/fresnel/internal/send"
)

const eraseLine = "\r\x1b[K"

// progress rewrites one line on a terminal. Anywhere else it adds a line now and then.
type progress struct {
	out      io.Writer
	terminal bool
	shown    time.Time
}

func newProgress(out io.Writer) *progress {
	file, ok := out.(*os.File)
	return &progress{out: out, terminal: ok && term.IsTerminal(int(file.Fd()))}
}

func (p *progress) update(totals send.Totals) {
	switch {
	case p.terminal:
		_, _ = fmt.Fprintf(p.out, "%s%s acked", eraseLine, describe(totals))
	case time.Since(p.shown) >= 5*time.Second:
		_, _ = fmt.Fprintf(p.out, "%s acked\n", describe(totals))
	default:
		return
	}
	p.shown = time.Now()
}

func (p *progress) clear() {
	if p.terminal && !p.shown.IsZero() {
		_, _ = io.WriteString(p.out, eraseLine)
	}
}

func describe(totals send.Totals) string {
	return fmt.Sprintf("%s %s (%v)", humanize.Comma(totals.Records),
		english.PluralWord(int(totals.Records), "record", ""), bytesize.Size(totals.Bytes))
}
