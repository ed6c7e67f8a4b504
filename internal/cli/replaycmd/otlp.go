package replaycmd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/signal"
)

// longestReply is as much of a refusal as is shown.
const longestReply = 300

// A redirect may turn a POST into a GET, whose success would remove a letter that nobody took.
var client = http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// parseReceiver gives nil for no --otlp. Its error leaves out the URL, which may hold a password.
func parseReceiver(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	base, err := url.Parse(text)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, errors.New("--otlp: want a URL such as http://localhost:4318")
	}
	return base, nil
}

// post sends a spool's letter to an OTLP/HTTP receiver.
func (r *replay) post(ctx context.Context, l *deadletter.Letter) (refusal, outage error) {
	if r.receiver == nil {
		return errors.New("it is an OTLP request: give --otlp"), nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.receiver.JoinPath("v1", url.PathEscape(l.Signal)).String(), bytes.NewReader(l.Value))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", map[string]string{signal.Proto: "application/x-protobuf", signal.JSON: "application/json"}[l.Encoding])
	if r.token.text != "" {
		request.Header.Set("Authorization", "Bearer "+r.token.text)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil, nil
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, longestReply)) // the status says enough without it
	return fmt.Errorf("the receiver answered %s: %s", response.Status, reply), nil
}
