package source

import (
	"errors"
	"strings"
)

var (
	// ErrUnavailable means that no statement would have run.
	ErrUnavailable = errors.New("is not available")
	// ErrInterrupted means that the statement may run another time.
	ErrInterrupted = errors.New("the query was interrupted")

	errTimeout = &refusal{message: "the query ran past query_timeout", passing: true}
	errLocked  = &refusal{message: "it was locked for longer than lock_timeout", passing: true}
)

// refusal is a failure of one statement.
type refusal struct {
	message string
	passing bool
}

func (r *refusal) Error() string        { return r.message }
func (r *refusal) Is(target error) bool { return r.passing && target == ErrInterrupted }

// refused keeps a server's message whole only if its SQLSTATE is about names, rights or the state of an object.
func refused(sqlState, message string) error {
	switch sqlState[:min(len(sqlState), 2)] {
	case "0A", "25", "3F", "42", "54", "55":
		return &refusal{message: message}
	default:
		return &refusal{message: withoutData(message)}
	}
}

// withoutData cuts a message where it may begin to quote a value, as in `invalid input syntax: "x"` or `index 7 out of range`.
func withoutData(message string) string {
	if i := strings.IndexAny(message, "\"':\n0123456789"); i >= 0 {
		return strings.TrimSpace(message[:i]) + " ..."
	}
	return message
}

// IsRefusal reports whether an error of Query is the failure of that one statement, for good or for now.
func IsRefusal(err error) bool {
	_, ok := errors.AsType[*refusal](err)
	return ok
}

// IsFault reports whether an error of Query lies in the statement or its table, and would come again.
func IsFault(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && !r.passing
}
