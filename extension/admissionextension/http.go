package admissionextension

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"path"
	"time"

	"go.opentelemetry.io/collector/extension/extensionmiddleware"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/fresnel/fresnel/internal/weight"
)

const (
	protoType = "application/x-protobuf"
	jsonType  = "application/json"
)

var shapeByPath = map[string]func() *weight.Shape{"logs": weight.Logs, "traces": weight.Traces, "metrics": weight.Metrics}

var _ extensionmiddleware.HTTPServer = (*gate)(nil)

// GetHTTPHandler wraps a handler, which the Collector calls after authentication and decompression.
func (g *gate) GetHTTPHandler(context.Context) (extensionmiddleware.WrapHTTPHandlerFunc, error) {
	return func(_ context.Context, next http.Handler) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.serve(w, r, next) }), nil
	}, nil
}

func (g *gate) serve(w http.ResponseWriter, r *http.Request, next http.Handler) {
	mediaType, _, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if err != nil || r.Method != http.MethodPost || mediaType != protoType && mediaType != jsonType {
		next.ServeHTTP(w, r) // which refuses it unread
		return
	}
	t := &ticket{gate: g}
	defer t.leave()
	body, err := t.read(w, r)
	if err == nil {
		err = t.admit(r.Context(), httpWeigher(r.URL.Path, mediaType), body)
	}
	if err != nil {
		answer(w, mediaType, err)
		return
	}
	read := *r
	read.Body = io.NopCloser(bytes.NewReader(body))
	next.ServeHTTP(w, &read)
}

// read gives a sender only so long, since one that stalls keeps its place in the queue.
func (t *ticket) read(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	control := http.NewResponseController(w)
	server, _ := r.Context().Value(http.ServerContextKey).(*http.Server)
	timed := server != nil && server.ReadTimeout == 0 && control.SetReadDeadline(time.Now().Add(t.readTimeout)) == nil
	body, err := io.ReadAll(queuedBody{r, t})
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		t.count(r.Context(), reasonSlow)
		return nil, status.Error(codes.Unavailable, "the request's body came too slowly; try again")
	case err == nil && timed:
		err = control.SetReadDeadline(time.Time{})
	}
	return body, err
}

type queuedBody struct {
	request *http.Request
	ticket  *ticket
}

func (b queuedBody) Read(into []byte) (int, error) {
	n, err := b.request.Body.Read(into)
	if refusal := b.ticket.queue(b.request.Context(), n); refusal != nil {
		return n, refusal
	}
	return n, err
}

func httpWeigher(urlPath, mediaType string) func([]byte) (int64, error) {
	weigh := (*weight.Shape).Proto
	if mediaType == jsonType {
		weigh = (*weight.Shape).JSON
	}
	return func(body []byte) (heaviest int64, fault error) {
		if shape := shapeByPath[path.Base(urlPath)]; shape != nil {
			return weigh(shape(), body)
		}
		// Only the receiver knows what a path of the user's own carries.
		for _, shape := range shapeByPath {
			if n, err := weigh(shape(), body); n > heaviest {
				heaviest, fault = n, err
			}
		}
		if mediaType == protoType { // unlike JSON's keys, one signal's numbers mean something else in another
			return heaviest, nil
		}
		return heaviest, fault
	}
}

// answer gives an error as OTLP asks: a Status, in the request's encoding.
func answer(w http.ResponseWriter, mediaType string, err error) {
	refusal, ours := status.FromError(err)
	if !ours {
		refusal = status.New(codes.InvalidArgument, err.Error())
	}
	code, marshal := http.StatusBadRequest, proto.Marshal
	if refusal.Code() == codes.Unavailable {
		code = http.StatusServiceUnavailable
	}
	if mediaType == jsonType {
		marshal = protojson.Marshal
	}
	body, _ := marshal(refusal.Proto()) // the code alone still says what to do
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(code)
	_, _ = w.Write(body)
}
