package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"
	"go.opentelemetry.io/collector/component"
	"golang.org/x/oauth2"
)

// tokenTimeout bounds the wait for a token, which holds up a connection.
const tokenTimeout = 30 * time.Second

// TokenSource is what contrib's authenticator extensions offer for OAUTHBEARER.
type TokenSource interface {
	Token(context.Context) (*oauth2.Token, error)
}

func setSASL(alive context.Context, conf *sarama.Config, cfg *SASLConfig, extensions map[component.ID]component.Component) error {
	sasl := &conf.Net.SASL
	sasl.Enable, sasl.Mechanism = true, sarama.SASLMechanism(cfg.Mechanism)
	sasl.User, sasl.Password = cfg.Username, string(cfg.Password)
	switch cfg.Mechanism {
	case sarama.SASLTypeSCRAMSHA256:
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA256} }
	case sarama.SASLTypeSCRAMSHA512:
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &scramClient{hash: scram.SHA512} }
	case sarama.SASLTypeOAuth:
		source, ok := extensions[*cfg.TokenSource].(TokenSource)
		if !ok {
			return fmt.Errorf("auth::sasl::oauthbearer_token_source: %q is not in service::extensions, or gives no tokens", cfg.TokenSource)
		}
		sasl.TokenProvider = &tokenProvider{alive, source}
	}
	return nil
}

type scramClient struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

// Begin skips SASLprep, as Kafka does. Its errors would also quote the password.
func (c *scramClient) Begin(user, password, authzID string) error {
	client, err := c.hash.NewClientUnprepped(user, password, authzID)
	if err == nil {
		c.ClientConversation = client.NewConversation()
	}
	return err
}

type tokenProvider struct {
	alive  context.Context
	source TokenSource
}

func (p *tokenProvider) Token() (*sarama.AccessToken, error) {
	ctx, cancel := context.WithTimeout(p.alive, tokenTimeout)
	defer cancel()
	token, err := p.source.Token(ctx)
	if err == nil && (token == nil || token.AccessToken == "") {
		err = errors.New("the extension gave an empty one")
	}
	if err != nil {
		return nil, fmt.Errorf("no token for OAUTHBEARER: %w", err)
	}
	return &sarama.AccessToken{Token: token.AccessToken}, nil
}
