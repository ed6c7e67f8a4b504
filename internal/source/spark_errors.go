package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/spark-connect-go/spark/sparkerrors"
	"google.golang.org/grpc/codes"
)

// passingStates begin the SQLSTATEs of a lost connection, a conflict, want of resources, an operator's
// doing and a cancelled job.
var passingStates = []string{"08", "40", "53", "57", "HY008", "XXKDA"}

// explainSpark gives a refusal for an exception that a statement raised. Only the analyzer's messages are
// kept: those of a running job quote values in every way, even under a SQLSTATE of bad syntax.
func explainSpark(err error, token string) error {
	e := sparkerrors.FromRPCError(err)
	name := cmp.Or(e.ErrorClass, e.Reason)
	switch {
	case name == "":
		return explainCall(e, token)
	case strings.HasPrefix(name, "INVALID_HANDLE"):
		return errors.New("the server has lost the session")
	case strings.HasPrefix(e.Reason, "org.apache.spark.sql.") && (strings.HasPrefix(e.SqlState, "42") || strings.HasPrefix(e.SqlState, "0A")):
		message, _, _ := strings.Cut(strings.TrimSpace(e.Message), "\n") // the SQL or its plan follows
		message, _, _ = strings.Cut(message, " SQLSTATE: ")
		return &refusal{message: message}
	default:
		passing := slices.ContainsFunc(passingStates, func(state string) bool { return strings.HasPrefix(e.SqlState, state) })
		return &refusal{message: "Spark raised " + name, passing: passing}
	}
}

// explainCall is for a failure of the network, a proxy or the server as a whole.
func explainCall(e *sparkerrors.SparkError, token string) error {
	if e.Code == codes.Unknown || e.Code == codes.Internal { // may have the words of any exception
		return fmt.Errorf("the call ended with the gRPC status %s", e.Code)
	}
	if token != "" {
		e.Message = strings.ReplaceAll(e.Message, token, "...")
	}
	return fmt.Errorf("%s: %s", e.Code, e.Message)
}
