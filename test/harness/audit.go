package harness

import (
	"encoding/json"
	"time"

	"github.com/stretchr/testify/require"
)

// Counts are the figures of `fresnel audit`.
type Counts struct {
	Stored, Missing, Pending, Duplicated, Altered, Dropped, Unconfirmed, Unsealed, Unverified int
}

// Finding is one stream's share of a figure.
type Finding struct {
	Kind, Reason, Stream, Host, IDs string
	Count                           int
	First                           time.Time `json:"first_time"`
	Last                            time.Time `json:"last_time"`
	Files                           []string
}

// Report is what `fresnel audit --json` printed, and its exit status.
type Report struct {
	Status int
	Counts
	DroppedByReason map[string]int `json:"dropped_by_reason"`
	Findings        []Finding
	Unclosed        []struct{ Stream, Host string } `json:"unclosed_streams"`
	Unreadable      []struct{ File, Error string }  `json:"unreadable_files"`
}

// Audit audits the site's lake. Nothing is pending, unless the flags have a --settle.
func (s *Site) Audit(flags ...string) Report {
	s.t.Helper()
	result := s.Run(Fresnel, "", append([]string{"audit", "--lake", s.Lake, "--json", "--settle", "0"}, flags...)...)
	report := Report{Status: result.Status}
	require.NoError(s.t, json.Unmarshal([]byte(result.Stdout), &report), "status %d: %s", result.Status, result.Stderr)
	return report
}
