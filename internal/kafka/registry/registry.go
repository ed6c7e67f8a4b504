// Package registry is the client of a Confluent schema registry, and the framing that goes with one.
package registry

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/fresnel/fresnel/internal/kafka/logevent"
)

// HeaderSize is a zero byte and a schema's id.
const HeaderSize = 5

const (
	timeout        = 10 * time.Second
	mostReferences = 200
	longestAnswer  = 16 << 20
)

// ErrUnusable means that the registry answered, and that asking again cannot help.
var ErrUnusable = errors.New("the schema registry has no usable Avro schema")

// Config is the `schema_registry` section.
type Config struct {
	URL      string                  `mapstructure:"url"`
	Username string                  `mapstructure:"username"`
	Password configopaque.String     `mapstructure:"password"`
	TLS      *configtls.ClientConfig `mapstructure:"tls"`

	_ struct{} // so that fields can be added
}

// Validate says what is wrong with the settings.
func (c *Config) Validate() error {
	// The value is not quoted, since it may hold a password.
	if u, err := url.Parse(c.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return errors.New("url: want http:// or https:// and a host, with no query; a user goes in username and password")
	}
	if c.Password != "" && c.Username == "" {
		return errors.New("username: found none, want one beside the password")
	}
	return nil
}

// Client is safe for concurrent use.
type Client struct {
	api       *sr.Client
	transport *http.Transport
	headers   sync.Map // of each topic that has the schema; the exporter bounds its topics
}

// New connects to nothing.
func New(ctx context.Context, cfg *Config) (_ *Client, err error) {
	c := &Client{transport: http.DefaultTransport.(*http.Transport).Clone()}
	if cfg.TLS != nil {
		if c.transport.TLSClientConfig, err = cfg.TLS.LoadTLSConfig(ctx); err != nil {
			return nil, fmt.Errorf("schema_registry::tls: %w", err)
		}
	}
	options := []sr.ClientOpt{sr.URLs(cfg.URL), sr.HTTPClient(&http.Client{Transport: bounded{c.transport}, Timeout: timeout})}
	if cfg.Username != "" {
		options = append(options, sr.BasicAuth(cfg.Username, string(cfg.Password)))
	}
	c.api, err = sr.NewClient(options...)
	return c, err
}

// bounded cuts answers off, since the registry's client reads each one whole.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, longestAnswer)
	}
	return response, err
}

// Close may be called on nil.
func (c *Client) Close() {
	if c != nil {
		c.transport.CloseIdleConnections()
	}
}

// Header gives what starts each LogEvent in a topic. It looks before it registers, so that a
// schema which is already there needs only the right to read.
func (c *Client) Header(ctx context.Context, topic string) ([]byte, error) {
	if header, known := c.headers.Load(topic); known {
		return header.([]byte), nil
	}
	subject, schema := topic+"-value", sr.Schema{Schema: logevent.SchemaText}
	found, err := c.api.LookupSchema(ctx, subject, schema)
	if isNotFound(err) {
		found.ID, err = c.api.RegisterSchema(ctx, subject, schema, -1, -1)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema registry did not take LogEvent as %s: %w", subject, describe(err))
	}
	header := binary.BigEndian.AppendUint32([]byte{0}, uint32(found.ID))
	c.headers.Store(topic, header)
	return header, nil
}

// SchemaID gives the id that a message starts with, if it is framed so.
func SchemaID(message []byte) (id int, ok bool) {
	if len(message) < HeaderSize || message[0] != 0 {
		return 0, false
	}
	return int(binary.BigEndian.Uint32(message[1:]) & (1<<31 - 1)), message[1] < 0x80
}

// Schema fetches a writer's schema, with those that it refers to.
func (c *Client) Schema(ctx context.Context, id int) (*avro.Schema, error) {
	found, err := c.api.SchemaByID(ctx, id)
	if err == nil {
		var parsed *avro.Schema
		if parsed, err = c.parse(ctx, found, new(avro.SchemaCache), map[sr.SchemaReference]bool{}); err == nil {
			return parsed, nil
		}
	}
	if isNotFound(err) {
		err = fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	return nil, fmt.Errorf("schema %d: %w", id, describe(err))
}

func (c *Client) parse(ctx context.Context, schema sr.Schema, names *avro.SchemaCache, seen map[sr.SchemaReference]bool) (*avro.Schema, error) {
	if schema.Type != sr.TypeAvro {
		return nil, fmt.Errorf("%w: its type is %v", ErrUnusable, schema.Type)
	}
	for _, reference := range schema.References {
		if seen[reference] {
			continue
		}
		if seen[reference] = true; len(seen) > mostReferences {
			return nil, fmt.Errorf("%w: it refers to over %d others", ErrUnusable, mostReferences)
		}
		found, err := c.api.SchemaByVersion(ctx, reference.Subject, reference.Version)
		if err == nil {
			_, err = c.parse(ctx, found.Schema, names, seen)
		}
		if err != nil {
			return nil, err
		}
	}
	parsed, err := names.Parse(schema.Schema)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	return parsed, nil
}

// isNotFound wants the registry's own code. A bare 404 means a wrong URL, which must not turn
// every message into a dead letter.
func isNotFound(err error) bool {
	response, ok := errors.AsType[*sr.ResponseError](err)
	return ok && response.ErrorCode >= 40401 && response.ErrorCode <= 40403
}

// describe adds the status, since a proxy's refusal may have no body.
func describe(err error) error {
	if response, ok := errors.AsType[*sr.ResponseError](err); ok && !errors.Is(err, ErrUnusable) {
		return fmt.Errorf("status %d: %.300s", response.StatusCode, err.Error())
	}
	return err
}
