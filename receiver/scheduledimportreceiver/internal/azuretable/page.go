package azuretable

import (
	"context"
	"errors"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/data/aztables"
)

// The service's pages have up to 1,000 rows of 1 MiB, and the SDK holds one several times over.
const (
	pageRows  = 1000
	pageBytes = 4 << 20
)

type largePageError struct{}

func (largePageError) Error() string { return "the page is too large" }

// NonRetriable keeps the SDK from asking for the same page again.
func (largePageError) NonRetriable() {}

// pageCap hangs up on a page of over pageBytes, unless it is of one row, which cannot be made smaller.
type pageCap struct{}

func (pageCap) Do(request *policy.Request) (*http.Response, error) {
	if request.Raw().URL.Query().Get("$top") == "1" {
		return request.Next()
	}
	runtime.SkipBodyDownload(request)
	reply, err := request.Next()
	if err != nil {
		return nil, err
	}
	reply.Body = http.MaxBytesReader(nil, reply.Body, pageBytes)
	if _, err = runtime.Payload(reply); err == nil { // which closes the body, and keeps it for the SDK
		return reply, nil
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = largePageError{}
	}
	return nil, err
}

// page reads the next one, and moves options past it. It asks for fewer rows while they are large.
func (s *scan) page(ctx context.Context, options *aztables.ListEntitiesOptions, most int32) (entities [][]byte, more bool, _ error) {
	for {
		options.Top = new(min(most, s.fitting))
		pages := s.client.NewListEntitiesPager(options)
		page, err := pages.NextPage(ctx)
		if errors.Is(err, largePageError{}) {
			s.fitting = max(1, *options.Top/4)
			continue
		} else if err != nil {
			return nil, false, err
		}
		size := 0
		for _, entity := range page.Entities {
			size += len(entity)
		}
		if size < pageBytes/4 {
			s.fitting = min(2*s.fitting, pageRows)
		}
		options.NextPartitionKey, options.NextRowKey = page.NextPartitionKey, page.NextRowKey
		return page.Entities, pages.More(), nil
	}
}
