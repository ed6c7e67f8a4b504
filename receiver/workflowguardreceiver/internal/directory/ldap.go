package directory

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/config/configtls"

	"github.com/fresnel/fresnel/internal/setting"
	"github.com/fresnel/fresnel/internal/workflows"
)

// mostEntries ends a search whose pages never do.
const mostEntries = 2_000_000

var defaultPorts = map[string]string{"ldap": ldap.DefaultLdapPort, "ldaps": ldap.DefaultLdapsPort}

// LDAP is where and how to search.
type LDAP struct {
	// URL is ldaps://host, or ldap://host, which uses StartTLS unless TLS is insecure.
	URL string                 `mapstructure:"url"`
	TLS configtls.ClientConfig `mapstructure:"tls"`
	// BindDN is empty for an anonymous search.
	BindDN       string              `mapstructure:"bind_dn"`
	BindPassword configopaque.String `mapstructure:"bind_password"`

	BaseDN string `mapstructure:"base_dn"`
	// Filter finds everyone, and LeftFilter those of them who have left.
	Filter     string `mapstructure:"filter"`
	LeftFilter string `mapstructure:"left_filter"`
	// NameAttributes hold the names that a person goes by.
	NameAttributes []string `mapstructure:"name_attributes"`
	// IgnoreReferrals says that the subtrees on other servers hold nobody who matters.
	IgnoreReferrals bool  `mapstructure:"ignore_referrals"`
	PageSize        int32 `mapstructure:"page_size"`
	// Timeout is for a whole reading.
	Timeout time.Duration `mapstructure:"timeout"`

	_ struct{}
}

// Validate says what is wrong with the settings.
func (l *LDAP) Validate() error {
	u, err := l.server()
	switch {
	case err != nil:
		return err
	case u.Scheme == "ldaps" && l.TLS.Insecure:
		return errors.New("tls: insecure turns TLS off, and so needs an ldap:// url")
	case (l.BindDN == "") != (l.BindPassword == ""):
		// Servers may take a name with no password as anonymous, and then show fewer people.
		return errors.New("give both bind_dn and bind_password, or neither")
	case len(l.NameAttributes) == 0 || slices.ContainsFunc(l.NameAttributes, func(a string) bool { return a == "" || strings.ContainsAny(a, "*+, ") }):
		return fmt.Errorf("name_attributes: found %q, want a list such as [uid, mail]", l.NameAttributes)
	}
	if dn, err := ldap.ParseDN(l.BaseDN); err != nil || len(dn.RDNs) == 0 {
		return fmt.Errorf("base_dn: found %q, want a name such as ou=people,dc=example,dc=com", l.BaseDN)
	}
	return errors.Join(checkFilter("filter", l.Filter), checkFilter("left_filter", cmp.Or(l.LeftFilter, "(objectClass=*)")),
		setting.AtLeast("page_size", l.PageSize, 1), setting.AtLeast("timeout", l.Timeout, time.Second))
}

func checkFilter(key, filter string) error {
	if _, err := ldap.CompileFilter(filter); err != nil {
		return fmt.Errorf("%s: found %q, want a filter such as (objectClass=person): %w", key, filter, err)
	}
	return nil
}

// server leaves the URL out of its error, as a mistaken one may hold a password.
func (l *LDAP) server() (*url.URL, error) {
	u, err := url.Parse(l.URL)
	if err != nil || defaultPorts[u.Scheme] == "" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery != "" {
		return nil, errors.New("url: want ldaps://host or ldap://host, with nothing more than a port")
	}
	return u, nil
}

func (l *LDAP) read(ctx context.Context) (workflows.Directory, error) {
	u, err := l.server()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, l.Timeout, fmt.Errorf("the reading took longer than its timeout of %s", l.Timeout))
	defer cancel()
	people, err := l.readFrom(ctx, u)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", u, cmp.Or(context.Cause(ctx), err))
	}
	return people, nil
}

func (l *LDAP) readFrom(ctx context.Context, u *url.URL) (workflows.Directory, error) {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme])))
	if err != nil {
		return nil, err
	}
	// The library's calls take no context, but all of them end with the socket.
	context.AfterFunc(ctx, func() { socket.Close() })
	conn, err := l.secure(ctx, socket, u)
	if err != nil {
		return nil, fmt.Errorf("tls: %w", err)
	}
	defer conn.Close()
	if l.BindDN != "" {
		if err := conn.Bind(l.BindDN, string(l.BindPassword)); err != nil {
			return nil, fmt.Errorf("binding as %s: %w", l.BindDN, err)
		}
	}
	return l.everyone(conn)
}

func (l *LDAP) secure(ctx context.Context, socket net.Conn, u *url.URL) (*ldap.Conn, error) {
	start := func(socket net.Conn) *ldap.Conn {
		conn := ldap.NewConn(socket, u.Scheme == "ldaps")
		conn.Start()
		return conn
	}
	if l.TLS.Insecure {
		return start(socket), nil
	}
	config, err := l.TLS.LoadTLSConfig(ctx)
	if err != nil {
		return nil, err
	}
	config.ServerName = cmp.Or(config.ServerName, u.Hostname())
	if u.Scheme == "ldaps" {
		secured := tls.Client(socket, config)
		if err := secured.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		return start(secured), nil
	}
	conn := start(socket)
	if err := conn.StartTLS(config); err != nil {
		conn.Close()
		return nil, fmt.Errorf("StartTLS failed: %w", err)
	}
	return conn, nil
}

// everyone asks for those who left, not for the others: neither a filter nor its negation matches an entry whose
// attribute we may not read, and that person would go missing.
func (l *LDAP) everyone(conn *ldap.Conn) (workflows.Directory, error) {
	people, left, room := workflows.Directory{}, map[string]bool{}, newRoom()
	if l.LeftFilter != "" {
		const noAttributes = "1.1"
		err := l.search(conn, "(&"+l.Filter+l.LeftFilter+")", []string{noAttributes}, func(e *ldap.Entry) error {
			left[e.DN] = true
			return room.take(e.DN)
		})
		if err != nil {
			return nil, err
		}
	}
	entries := 0
	err := l.search(conn, l.Filter, l.NameAttributes, func(e *ldap.Entry) error {
		entries++
		// A server may answer with another spelling or alias of an attribute than we asked for.
		for _, attribute := range e.Attributes {
			for _, name := range attribute.Values {
				if err := room.take(name); err != nil {
					return err
				}
				add(people, name, !left[e.DN])
			}
		}
		return nil
	})
	if err == nil && len(people) == 0 {
		err = fmt.Errorf("filter finds %d entries, and no %s in them: check those settings, and what bind_dn may read", entries, strings.Join(l.NameAttributes, " or "))
	}
	return people, err
}

// search holds one page at a time, where the library's paged search holds all.
func (l *LDAP) search(conn *ldap.Conn, filter string, attributes []string, take func(*ldap.Entry) error) error {
	paging := ldap.NewControlPaging(uint32(l.PageSize))
	request := &ldap.SearchRequest{BaseDN: l.BaseDN, Scope: ldap.ScopeWholeSubtree, Filter: filter, Attributes: attributes, Controls: []ldap.Control{paging}}
	for entries := 0; entries <= mostEntries; {
		page, err := conn.Search(request)
		switch {
		case ldap.IsErrorAnyOf(err, ldap.LDAPResultSizeLimitExceeded, ldap.LDAPResultAdminLimitExceeded, ldap.LDAPResultTimeLimitExceeded):
			return fmt.Errorf("the server stopped short of everyone: raise its limits for bind_dn, or lower page_size: %w", err)
		case ldap.IsErrorWithCode(err, ldap.LDAPResultReferral):
			return fmt.Errorf("%s is on another server, which url must name: %w", l.BaseDN, err)
		case err != nil:
			return fmt.Errorf("searching %s: %w", l.BaseDN, err)
		case len(page.Referrals) > 0 && !l.IgnoreReferrals:
			return fmt.Errorf("a part of %s is on another server, %.200q: narrow base_dn, or set ignore_referrals if no owner is there", l.BaseDN, page.Referrals[0])
		}
		for _, entry := range page.Entries {
			if err := take(entry); err != nil {
				return err
			}
		}
		next, isPaged := ldap.FindControl(page.Controls, ldap.ControlTypePaging).(*ldap.ControlPaging)
		if !isPaged || len(next.Cookie) == 0 {
			return nil
		}
		entries += len(page.Entries)
		paging.SetCookie(next.Cookie)
	}
	return fmt.Errorf("filter finds more than %d entries: narrow it, or base_dn", mostEntries)
}
