package audit

import (
	"time"

	"github.com/fresnel/fresnel/internal/idset"
	"github.com/fresnel/fresnel/internal/ledger"
	"github.com/fresnel/fresnel/internal/seal"
)

// Report is an audit's result. Its JSON is a public format.
type Report struct {
	Stored      uint64 `json:"stored"`
	Missing     uint64 `json:"missing"`
	Pending     uint64 `json:"pending"`
	Duplicated  uint64 `json:"duplicated"`
	Altered     uint64 `json:"altered"`
	Dropped     uint64 `json:"dropped"`
	Unconfirmed uint64 `json:"unconfirmed"`

	Unsealed         uint64 `json:"unsealed"`
	Unverified       uint64 `json:"unverified"`
	UnsignedReceipts uint64 `json:"unsigned_receipts"`

	DroppedByReason map[string]uint64 `json:"dropped_by_reason"`
	Findings        []Finding         `json:"findings"`
	Unclosed        []Unclosed        `json:"unclosed_streams"`
	Unreadable      []Unreadable      `json:"unreadable_files"`
	Covers          []Cover           `json:"covers"`
}

// Failed reports whether anything is missing, altered or unreadable.
func (r *Report) Failed() bool { return r.Missing > 0 || r.Altered > 0 || len(r.Unreadable) > 0 }

// Kind names the figure that a finding is part of.
type Kind string

// The kinds.
const (
	Missing     Kind = "missing"
	Altered     Kind = "altered"
	Pending     Kind = "pending"
	Duplicated  Kind = "duplicated"
	Dropped     Kind = "dropped"
	Unconfirmed Kind = "unconfirmed"
)

// kinds has the gravest first.
var kinds = []Kind{Missing, Altered, Pending, Duplicated, Dropped, Unconfirmed}

// Finding is one stream's share of a figure.
type Finding struct {
	Kind   Kind          `json:"kind"`
	Reason string        `json:"reason,omitempty"`
	Stream seal.StreamID `json:"stream,omitempty"` // absent if no sealer of ours made the ids
	Host   string        `json:"host,omitempty"`
	Count  uint64        `json:"count"`
	IDs    idset.Ranges  `json:"ids,omitempty"`
	ledger.Times
	Files []string `json:"files,omitempty"`
}

// Unclosed is a stream whose sealer still runs, or ended without a last entry. If no entry at all has
// arrived, only its id is known.
type Unclosed struct {
	Stream seal.StreamID `json:"stream"`
	ledger.Origin
	Opened    time.Time `json:"opened,omitzero"`
	LastEntry time.Time `json:"last_entry,omitzero"`
	// Silent means that its heartbeat is overdue.
	Silent bool `json:"silent"`
}

// Unreadable is a file of which no row counts.
type Unreadable struct {
	File  string `json:"file"`
	Error string `json:"error"`
}

// Cover is how some rows were shown to be intact.
type Cover struct {
	Algorithm seal.Algorithm `json:"algorithm"`
	Cover     seal.Cover     `json:"cover"`
	KeyID     string         `json:"key_id,omitempty"`
	Rows      uint64         `json:"rows"`
	Fields    []string       `json:"fields"`
}

var coveredFields = map[seal.Cover][]string{
	seal.CoverBody:   {"id", "time_unix_nano", "body"},
	seal.CoverRecord: {"id", "time_unix_nano", "body", "severity", "attributes", "resource"},
}
