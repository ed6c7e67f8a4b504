// Package deadletter keeps the messages that can never be delivered as they are, until
// `fresnel replay` sends them again. docs/dead-letters.md describes the formats.
package deadletter

import (
	"fmt"
	"time"
)

const version = 1

// Why a message is a dead letter.
const (
	TooLarge    = "too_large"
	BadTopic    = "bad_topic"
	Undecodable = "undecodable"
	Refused     = "refused"
)

// Note says where a message was going, or came from, and what became of it.
type Note struct {
	Version   int       `json:"version"`
	Time      time.Time `json:"time"`
	Component string    `json:"component"`
	Signal    string    `json:"signal"`
	Encoding  string    `json:"encoding"`
	Topic     string    `json:"topic,omitempty"`    // empty for a request that a spool could not pass on
	Position  *Position `json:"position,omitempty"` // of a message that was received
	Reason    string    `json:"reason"`
	Error     string    `json:"error"`
}

// Position is a place in a topic.
type Position struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

// Letter is a message, unchanged, with its note.
type Letter struct {
	Note
	Key     []byte   `json:"key"`
	Headers []Header `json:"headers,omitempty"`
	Value   []byte   `json:"value"`
}

// Header is one of a message's headers.
type Header struct {
	Key   string `json:"key"`
	Value []byte `json:"value"`
}

// Check refuses a note that this release cannot read.
func (n *Note) Check() error {
	if n.Version != version {
		return fmt.Errorf("its format is version %d, and this release reads version %d", n.Version, version)
	}
	return nil
}
