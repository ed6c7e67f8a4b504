package airflow

import (
	"errors"
	"net/url"
	"strings"
	"time"
	"unicode"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"

	"github.com/fresnel/fresnel/internal/setting"
)

// Config says where Airflow is, and who we are there.
type Config struct {
	Client confighttp.ClientConfig `mapstructure:",squash"`
	// Username and Password are exchanged for a token, again whenever that expires.
	Username string              `mapstructure:"username"`
	Password configopaque.String `mapstructure:"password"`
	// Token is a ready one, which cannot be renewed.
	Token configopaque.String `mapstructure:"token"`

	_ struct{} // so that fields can be added
}

// DefaultConfig has no credentials.
func DefaultConfig() Config {
	client := confighttp.NewDefaultClientConfig()
	client.Endpoint, client.Timeout = "http://localhost:8080", time.Minute
	return Config{Client: client}
}

// Validate says what is wrong with the settings. Its errors leave the endpoint out, since it may hold a password.
func (c *Config) Validate() error {
	errs := []error{setting.AtLeast("timeout", c.Client.Timeout, time.Millisecond)}
	switch u, err := url.Parse(c.Client.Endpoint); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(c.Client.Endpoint, "?#"):
		errs = append(errs, errors.New("endpoint: want an http:// or https:// URL with no query, such as http://localhost:8080"))
	case u.User != nil:
		errs = append(errs, errors.New("endpoint: found a user in the URL, want it in username and password"))
	case strings.HasSuffix(strings.TrimRight(u.Path, "/")+"/", "/"+api):
		errs = append(errs, errors.New("endpoint: want Airflow's base URL, without /api/v2"))
	}
	switch hasAuth := c.Client.Auth.HasValue(); {
	case c.Username != "" && (c.Token != "" || hasAuth), c.Token != "" && hasAuth:
		errs = append(errs, errors.New("want only one of username, token and auth"))
	case c.Username != "" && c.Password == "":
		errs = append(errs, errors.New("password: found none, want one to go with username"))
	case c.Username == "" && c.Password != "":
		errs = append(errs, errors.New("username: found none, want one to go with password"))
	case strings.ContainsFunc(c.token(), unicode.IsSpace):
		errs = append(errs, errors.New("token: found a space in it, want the token alone, without Bearer"))
	}
	return errors.Join(errs...)
}

// token leaves off the end of the line that a file gives it.
func (c *Config) token() string { return strings.TrimSpace(string(c.Token)) }
