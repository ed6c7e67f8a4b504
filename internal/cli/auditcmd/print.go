package auditcmd

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fresnel/fresnel/internal/audit"
	"github.com/fresnel/fresnel/internal/seal"
	"github.com/fresnel/fresnel/internal/tabular"
)

// How much of each list a person is shown.
const (
	mostLines  = 10
	mostRanges = 8
	mostFiles  = 4
)

type printer struct{ *bufio.Writer }

// line escapes all, since hosts and the names of files come from the lake.
func (p printer) line(text string) { fmt.Fprintln(p, tabular.Escape(strings.TrimRight(text, " "))) }

func (p printer) heading(text string) {
	p.line("")
	p.line(text)
}

// some visits the first items of a list, and says how many are left.
func some[T any](p printer, items []T, most int, indent string, visit func(T)) {
	for _, item := range items[:min(len(items), most)] {
		visit(item)
	}
	if len(items) > most {
		p.line(fmt.Sprintf("%sand %d more, which --json lists", indent, len(items)-most))
	}
}

func printReport(w io.Writer, r *audit.Report) error {
	p := printer{bufio.NewWriter(w)}
	p.counts(r)
	for findings := r.Findings; len(findings) > 0; {
		kind, n := findings[0].Kind, 1
		for n < len(findings) && findings[n].Kind == kind {
			n++
		}
		p.heading(strings.ToUpper(string(kind[:1])) + string(kind[1:]))
		some(p, findings[:n], mostLines, "  ", p.finding)
		findings = findings[n:]
	}
	if len(r.Unreadable) > 0 {
		p.heading("Unreadable files")
		some(p, r.Unreadable, mostLines, "  ", func(u audit.Unreadable) { p.line("  " + u.File + ": " + u.Error) })
	}
	if len(r.Unclosed) > 0 {
		p.heading("Streams that never closed, whose latest records no ledger has confirmed")
		some(p, r.Unclosed, mostLines, "  ", p.unclosed)
	}
	if len(r.Covers) > 0 {
		p.heading("Checksums")
		some(p, r.Covers, mostLines, "  ", p.cover)
	}
	p.heading(r.Verdict())
	return p.Flush()
}

func (p printer) counts(r *audit.Report) {
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(r.DroppedByReason)) {
		reasons = append(reasons, fmt.Sprintf("%s %d", reason, r.DroppedByReason[reason]))
	}
	count := func(name string, n uint64, note string) { p.line(fmt.Sprintf("%-11s %12d  %s", name, n, note)) }
	count("stored", r.Stored, "")
	count("missing", r.Missing, "")
	count("pending", r.Pending, "")
	count("duplicated", r.Duplicated, "")
	count("altered", r.Altered, "")
	count("dropped", r.Dropped, strings.Join(reasons, ", "))
	count("unconfirmed", r.Unconfirmed, "")
	if r.Unsealed > 0 {
		count("unsealed", r.Unsealed, "rows with no seal, of which nothing can be said")
	}
	if r.Unverified > 0 {
		count("unverified", r.Unverified, "rows whose key --keys did not give")
	}
	if r.UnsignedReceipts > 0 {
		count("unsigned", r.UnsignedReceipts, "receipts with no HMAC, which excuse nothing")
	}
}

func (p printer) finding(f audit.Finding) {
	text := fmt.Sprintf("  %d of stream %s on %s", f.Count, f.Stream, cmp.Or(f.Host, "an unknown host"))
	if f.Stream == seal.Foreign {
		text = fmt.Sprintf("  %d with no id that a sealer gave", f.Count)
	}
	if why := f.Why(); why != "" {
		text += ": " + why
	}
	p.line(text)
	if ids, _ := f.IDs[:min(len(f.IDs), mostRanges)].MarshalText(); len(f.IDs) > mostRanges {
		p.line(fmt.Sprintf("    ids   %s and %d more ranges, which --json lists", ids, len(f.IDs)-mostRanges))
	} else if len(ids) > 0 {
		p.line("    ids   " + string(ids))
	}
	if !f.First.IsZero() {
		p.line("    time  " + clock(f.First) + " to " + clock(f.Last))
	}
	some(p, f.Files, mostFiles, "    ", func(file string) { p.line("    file  " + file) })
}

func (p printer) unclosed(s audit.Unclosed) {
	if s.LastEntry.IsZero() {
		p.line(fmt.Sprintf("  %s has no entry at all: is its ledger on its way, turned off, dropped by a filter, or signed with another secret?", s.Stream))
		return
	}
	state := "may still be running"
	if s.Silent {
		state = "is silent"
	}
	p.line(fmt.Sprintf("  %s on %s %s: opened %s, last entry %s", s.Stream, s.Host, state, clock(s.Opened), clock(s.LastEntry)))
}

func (p printer) cover(c audit.Cover) {
	p.line(fmt.Sprintf("  %d rows verify in %s only; %s", c.Rows, strings.Join(c.Fields, ", "), c.Proof()))
}

func clock(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
