package kafkaexporter

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"golang.org/x/oauth2"
)

// selfSigned gives a broker's TLS, and the section that trusts it.
func selfSigned(t *testing.T) (kfake.Opt, string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	return kfake.TLS(&tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}),
		fmt.Sprintf("tls: {ca_pem: %q}\n", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// refused wants an error, and the secret in neither that nor the log.
func (r *rig) refused(yaml, secret string) error {
	err := r.logs(yaml+tryOnce).ConsumeLogs(r.t.Context(), numbered(1, nil))
	require.Error(r.t, err)
	assert.NotContains(r.t, err.Error(), secret)
	require.NotZero(r.t, r.logged.Len())
	for _, entry := range r.logged.All() {
		assert.NotContains(r.t, fmt.Sprint(entry.Message, entry.ContextMap()), secret)
	}
	return err
}

func TestPasswordsOverTLS(t *testing.T) {
	const password = "hunter2\u00ad" // SASLprep would drop the soft hyphen, and Kafka does not
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			server, trust := selfSigned(t)
			r := newRig(t, server, kfake.EnableSASL(), kfake.Superuser(mechanism, "ann", password))
			as := func(password string) string {
				return trust + fmt.Sprintf("auth: {sasl: {mechanism: %s, username: ann, password: %q}}\n", mechanism, password)
			}
			require.Error(t, r.refused(as("hunter2\u0007"), "hunter2"))
			r.send(as(password), numbered(1, nil))
			assert.Equal(t, 1, r.Size(logsTopic))
		})
	}
}

func TestAnUnknownCertificateIsRefused(t *testing.T) {
	server, _ := selfSigned(t)
	err := newRig(t, server).refused("tls: {}\nauth: {sasl: {mechanism: PLAIN, username: ann, password: hunter2}}\n", "hunter2")
	assert.ErrorContains(t, err, "certificate")
}

func TestInsecureMeansNoTLS(t *testing.T) {
	r := newRig(t)
	r.send("tls: {insecure: true}", numbered(1, nil))
	assert.Equal(t, 1, r.Size(logsTopic))
}

type tokenSource struct {
	component.StartFunc
	component.ShutdownFunc
	token *oauth2.Token
	err   error
}

func (s tokenSource) Token(context.Context) (*oauth2.Token, error) { return s.token, s.err }

const bearer = "auth: {sasl: {mechanism: OAUTHBEARER, oauthbearer_token_source: tokens}}\n"

// bearerRig takes the token "sesame". kfake lacks the mechanism, so the rig answers for it.
func bearerRig(t *testing.T, source tokenSource) *rig {
	r := newRig(t)
	r.extensions = host{component.MustNewID("tokens"): source}
	r.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.KeepControl()
		switch response := request.ResponseKind().(type) {
		case *kmsg.SASLHandshakeResponse:
			assert.Equal(t, "OAUTHBEARER", request.(*kmsg.SASLHandshakeRequest).Mechanism)
			return response, nil, true
		case *kmsg.SASLAuthenticateResponse:
			if !strings.Contains(string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes), "\x01auth=Bearer sesame\x01") {
				response.ErrorCode = kerr.SaslAuthenticationFailed.Code
			}
			return response, nil, true
		}
		return nil, nil, false
	})
	return r
}

func TestBearerTokens(t *testing.T) {
	r := bearerRig(t, tokenSource{token: &oauth2.Token{AccessToken: "sesame"}})
	r.send(bearer, numbered(1, nil))
	assert.Equal(t, 1, r.Size(logsTopic))

	for want, source := range map[string]tokenSource{
		"SASL Authentication failed": {token: &oauth2.Token{AccessToken: "hunter2"}},
		"the issuer is away":         {err: errors.New("the issuer is away")},
		"an empty one":               {},
	} {
		assert.ErrorContains(t, bearerRig(t, source).refused(bearer, "hunter2"), want)
	}
}

func TestStartNamesWhatItCannotFind(t *testing.T) {
	r := newRig(t)
	for yaml, want := range map[string]string{
		bearer: `oauthbearer_token_source: "tokens" is not in service::extensions`,
		"tls: {ca_file: " + r.folder + "/none.pem}": "none.pem",
	} {
		e, err := NewFactory().CreateLogs(t.Context(), exportertest.NewNopSettings(typ), r.config(yaml))
		require.NoError(t, err)
		require.ErrorContains(t, e.Start(t.Context(), host{}), want)
		require.NoError(t, e.Shutdown(t.Context()))
	}
}
