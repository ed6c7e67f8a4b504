package sparkconnect

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/grpc/metadata"
)

// Address is what an sc:// URL says.
type Address struct {
	Catalog string

	endpoint           string
	user, agent, token string
	useTLS             bool
	headers            metadata.MD
}

// String holds no secret.
func (a Address) String() string {
	return strings.TrimSuffix("sc://"+a.endpoint+"/"+a.Catalog, "/")
}

var (
	errURL = errors.New("the sc:// URL is malformed: write sc://host:15002/;catalog=name;token=secret, with a value's special characters as %XX")

	headerName  = regexp.MustCompile(`^[a-z0-9_.-]+$`)
	headerValue = regexp.MustCompile(`^[ -~]+$`)
)

// Parse reads Spark's connection string, with catalog as a parameter of our own. Its errors quote
// nothing, since a misplaced token can be in any part.
func Parse(location string) (Address, error) {
	server, parameters, _ := strings.Cut(location, ";")
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "sc" || u.Hostname() == "" || u.User != nil || len(u.Path) > 1 || strings.ContainsAny(server, "?#") {
		return Address{}, errURL
	}
	port := cmp.Or(u.Port(), "15002")
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return Address{}, errURL
	}
	a := Address{endpoint: net.JoinHostPort(u.Hostname(), port), user: "fresnel", agent: "fresnel", headers: metadata.MD{}}
	useSSL := ""
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		if strings.EqualFold(parameter, "token=") {
			return Address{}, errors.New("the sc:// URL's token is empty: is its variable set?")
		}
		key, escaped, _ := strings.Cut(parameter, "=")
		value, err := url.PathUnescape(escaped)
		if err != nil || value == "" {
			return Address{}, errURL
		}
		switch key = strings.ToLower(key); key {
		case "catalog":
			a.Catalog = value
		case "user_id":
			a.user = value
		case "user_agent":
			a.agent = value
		case "use_ssl":
			useSSL = strings.ToLower(value)
		case "session_id":
			return Address{}, errors.New("the sc:// URL has a session_id: leave it out, as Fresnel sets up and ends its own sessions")
		case "token":
			a.token, key, value = value, "authorization", "Bearer "+value
			fallthrough
		default: // a header, such as x-databricks-cluster-id
			if !headerName.MatchString(key) || !headerValue.MatchString(value) {
				return Address{}, errors.New("the sc:// URL has a token or another parameter that cannot be a header: want printable ASCII")
			}
			a.headers.Set(key, value)
		}
	}
	a.useTLS, err = needsTLS(useSSL, u.Hostname(), len(a.headers.Get("authorization")) > 0)
	return a, err
}

func needsTLS(useSSL, host string, hasToken bool) (bool, error) {
	switch useSSL {
	case "":
		return hasToken, nil
	case "true":
		return true, nil
	case "false":
		if hasToken && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return false, errors.New("the sc:// URL would send its token to another machine in the clear: leave out use_ssl=false")
		}
		return false, nil
	default:
		return false, errors.New("the sc:// URL has a use_ssl that is neither true nor false")
	}
}
