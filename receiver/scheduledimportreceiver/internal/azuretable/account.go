package azuretable

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/data/aztables"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// account is a connection string's values, by their names in lower case. The SDK's own parser refuses the portal's
// string for a SAS, and sends others with one to the public cloud, whatever endpoint they name.
type account map[string]string

// No error of an account quotes a value: with a separator amiss, the key may be in any of them.
func parseAccount(connection string) (account, error) {
	a := account{}
	for pair := range strings.SplitSeq(strings.Trim(connection, " \t\"'"), ";") {
		name, value, _ := strings.Cut(pair, "=")
		a[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	if a.sas() == "" && (a.key() == "" || a.name() == "") {
		return nil, errors.New("want a connection string with AccountName and AccountKey, or with SharedAccessSignature")
	}
	return a, nil
}

func (a account) name() string { return a["accountname"] }
func (a account) key() string  { return a["accountkey"] }
func (a account) sas() string  { return strings.TrimPrefix(a["sharedaccesssignature"], "?") }

var goodEndpoint = regexp.MustCompile(`^(?i:https?)://([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?(/[\w./-]*)?$`)

// endpoint gives the URL of a path at the Table or Blob service.
func (a account) endpoint(service, path string) (string, error) {
	base := a[strings.ToLower(service)+"endpoint"]
	if base == "" {
		// Where some endpoints are named, as an emulator's are, the others are not to be looked for in the cloud.
		if a.name() == "" || a["tableendpoint"]+a["blobendpoint"] != "" {
			return "", fmt.Errorf("connection: it has no %sEndpoint", service)
		}
		base = fmt.Sprintf("%s://%s.%s.%s", cmp.Or(a["defaultendpointsprotocol"], "https"), a.name(), strings.ToLower(service), cmp.Or(a["endpointsuffix"], "core.windows.net"))
	}
	if !goodEndpoint.MatchString(base) {
		return "", fmt.Errorf("connection: its AccountName, EndpointSuffix or %sEndpoint is malformed", service)
	}
	base = strings.TrimRight(base, "/") + "/" + path
	if a.key() != "" {
		return base, nil
	}
	if _, err := url.ParseQuery(a.sas()); err != nil || strings.ContainsFunc(a.sas(), func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", errors.New("connection: its SharedAccessSignature is malformed")
	}
	return base + "?" + a.sas(), nil
}

var errBadKey = errors.New("connection: its AccountKey is not base64")

func (a account) table(name string) (*aztables.Client, error) {
	endpoint, err := a.endpoint("Table", "")
	if err != nil {
		return nil, err
	}
	// The service itself gives up on a query after 30 s.
	options := &aztables.ClientOptions{ClientOptions: azcore.ClientOptions{
		Retry: policy.RetryOptions{TryTimeout: time.Minute}, PerRetryPolicies: []policy.Policy{pageCap{}},
	}}
	var service *aztables.ServiceClient
	if a.key() == "" {
		service, err = aztables.NewServiceClientWithNoCredential(endpoint, options)
	} else {
		key, bad := aztables.NewSharedKeyCredential(a.name(), a.key())
		if bad != nil {
			return nil, errBadKey
		}
		service, err = aztables.NewServiceClientWithSharedKey(endpoint, key, options)
	}
	if err != nil {
		return nil, explain(err)
	}
	return service.NewClient(name), nil
}

func (a account) container(name string) (*container.Client, error) {
	endpoint, err := a.endpoint("Blob", name)
	if err != nil {
		return nil, err
	}
	if a.key() == "" {
		client, err := container.NewClientWithNoCredential(endpoint, nil)
		return client, explain(err)
	}
	key, err := container.NewSharedKeyCredential(a.name(), a.key())
	if err != nil {
		return nil, errBadKey
	}
	client, err := container.NewClientWithSharedKeyCredential(endpoint, key, nil)
	return client, explain(err)
}

// refusal has only the codes of a reply, whose text may repeat a signature.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the server answered %d %.60s", r.status, r.code))
	switch r.status {
	case http.StatusForbidden:
		return text + ": check the key, or the SAS's permissions and expiry, and the account's firewall"
	case http.StatusBadRequest:
		return text + ": check the connection's account, and the filter if there is one"
	}
	return text
}

func (r refusal) Is(target error) bool { return target == fs.ErrNotExist && r.code == "BlobNotFound" }

// A SAS travels in the query of each URL.
var query = regexp.MustCompile(`\?\S+`)

// explain gives an error of the SDK without its credentials.
func explain(err error) error {
	if reply, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return refusal{reply.StatusCode, reply.ErrorCode}
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if err == nil {
		return nil
	}
	return errors.New(query.ReplaceAllString(err.Error(), ""))
}
