package fluentforwardreceiver

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"
)

// severityRank orders the keys that may hold a severity: higher is better, and 0 is neither.
func severityRank(key string) int {
	switch {
	case len(key) == len("level") && strings.EqualFold(key, "level"):
		return 2
	case len(key) == len("severity") && strings.EqualFold(key, "severity"):
		return 1
	default:
		return 0
	}
}

// severityChoice is the rank of the best severity that a record has shown so far.
type severityChoice int

func (best *severityChoice) consider(record plog.LogRecord, rank int, word string) {
	number := severityNumber(word)
	if number != plog.SeverityNumberUnspecified {
		rank += 2 // A word that we know beats one that we do not, under either key.
	}
	if word != "" && rank > int(*best) {
		*best = severityChoice(rank)
		record.SetSeverityText(word)
		record.SetSeverityNumber(number)
	}
}

// severityNumber knows the words of the common logging libraries and of syslog. Numbers are left
// alone: 3 is an error to syslog, and 30 is a warning to Python and information to Bunyan.
func severityNumber(word string) plog.SeverityNumber {
	var lower [len("informational")]byte
	if len(word) > len(lower) {
		return plog.SeverityNumberUnspecified
	}
	for i, c := range []byte(word) {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	switch string(lower[:len(word)]) {
	case "trace", "trc", "verbose", "finest":
		return plog.SeverityNumberTrace
	case "debug", "dbg", "fine", "finer":
		return plog.SeverityNumberDebug
	case "info", "inf", "information", "informational":
		return plog.SeverityNumberInfo
	case "notice":
		return plog.SeverityNumberInfo2
	case "warn", "wrn", "warning":
		return plog.SeverityNumberWarn
	case "error", "err", "severe":
		return plog.SeverityNumberError
	case "fatal", "ftl", "critical", "crit", "alert", "emergency", "emerg", "panic", "dpanic":
		return plog.SeverityNumberFatal
	default:
		return plog.SeverityNumberUnspecified
	}
}
