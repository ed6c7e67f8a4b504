//go:build integration

package chaos

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"
)

// census is the lake as its files and their documented formats show it. It shares no code with the
// audit, so that the two do not err alike.
type census struct {
	files   map[string][]id // the rows of each file of logs
	streams []*stream       // in the order of their opening
}

type id struct {
	stream   *stream
	sequence int
}

// stream is the latest ledger entry of a sealer's run, with what the lake has of that run.
type stream struct {
	Stream, Accepted string
	Opened           time.Time
	Closed           bool

	// By sequence number.
	confirmed map[int]bool
	copies    map[int]int
}

type lakeRow struct {
	ID string `parquet:"id,optional"`
}

type eventRow struct {
	ID   string `parquet:"id,optional"`
	Name string `parquet:"name,optional"`
	Body string `parquet:"body,optional"`
}

func takeCensus(t *testing.T, f *fleet) census {
	filesOf := func(table string) []string { return f.glob(f.data("lake", table, "*", "*", "*", "*.parquet")) }
	streams := latestEntries(t, filesOf("events"))
	c := census{
		files:   map[string][]id{},
		streams: slices.SortedFunc(maps.Values(streams), func(a, b *stream) int { return a.Opened.Compare(b.Opened) }),
	}
	for _, path := range filesOf("logs") {
		rows, err := parquet.ReadFile[lakeRow](path)
		require.NoError(t, err, path)
		for _, row := range rows {
			name, hex, _ := strings.Cut(row.ID, "-")
			sequence, err := strconv.ParseInt(hex, 16, 64)
			if err != nil || streams[name] == nil {
				t.Fatalf("%s has the id %q, which is of no stream with a ledger", path, row.ID)
			}
			streams[name].copies[int(sequence)]++
			c.files[path] = append(c.files[path], id{streams[name], int(sequence)})
		}
	}
	return c
}

func latestEntries(t *testing.T, files []string) map[string]*stream {
	latest := map[string]eventRow{}
	for _, path := range files {
		rows, err := parquet.ReadFile[eventRow](path)
		require.NoError(t, err, path)
		for _, row := range rows {
			if name, _, _ := strings.Cut(row.ID, "-"); row.Name == "fresnel.ledger" && row.ID > latest[name].ID {
				latest[name] = row
			}
		}
	}
	streams := map[string]*stream{}
	for name, row := range latest {
		s := &stream{confirmed: map[int]bool{}, copies: map[int]int{}}
		require.NoError(t, json.Unmarshal([]byte(row.Body), s))
		for part := range strings.FieldsFuncSeq(s.Accepted, func(r rune) bool { return r == ',' }) {
			ends := strings.Split(part, "-")
			first, err := strconv.Atoi(ends[0])
			require.NoError(t, err, row.Body)
			last, err := strconv.Atoi(ends[len(ends)-1])
			require.NoError(t, err, row.Body)
			for n := first; n <= last; n++ {
				s.confirmed[n] = true
			}
		}
		streams[name] = s
	}
	return streams
}

// unconfirmed counts the stored records that the entry does not have, and those of them that are
// numbered below one that it has.
func (s *stream) unconfirmed() (all, overtaken int) {
	last := -1
	for n := range s.confirmed {
		last = max(last, n)
	}
	for n := range s.copies {
		if s.confirmed[n] {
			continue
		}
		if all++; n < last {
			overtaken++
		}
	}
	return all, overtaken
}

// share is what the lake would lose with one file.
type share struct {
	confirmed, unconfirmed int // records that no other file has
	spare                  int // rows beyond those
}

func (c census) shareOf(path string) (s share) {
	here := map[id]int{}
	for _, row := range c.files[path] {
		here[row]++
	}
	for row, copies := range here {
		switch {
		case copies < row.stream.copies[row.sequence]:
		case row.stream.confirmed[row.sequence]:
			s.confirmed++
		default:
			s.unconfirmed++
		}
	}
	s.spare = len(c.files[path]) - s.confirmed - s.unconfirmed
	return s
}
