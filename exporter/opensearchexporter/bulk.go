package opensearchexporter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"

	"github.com/opensearch-project/opensearch-go/v4/opensearchapi"
)

// askFirst is the size from which a request waits for leave to send its body. A server that hangs up
// on a body that is too large would otherwise look like an outage, for ever.
const askFirst = 1 << 20

// requests groups documents by their size, so that only one request's worth is in memory.
func requests(documents iter.Seq[document], limit int) iter.Seq[[]document] {
	return func(yield func([]document) bool) {
		var request []document
		size := 0
		for d := range documents {
			if len(request) > 0 && size+len(d) > limit {
				if !yield(request) {
					return
				}
				request, size = nil, 0
			}
			request, size = append(request, d), size+len(d)
		}
		if len(request) > 0 {
			yield(request)
		}
	}
}

// result is what came of one attempt at some documents.
type result struct {
	created, replaced, refused int
	left                       []document // to be sent again
	refusal, trouble           error      // of the first that is refused, and of the first that is left
}

func (r *result) refuse(cause error) {
	r.refused++
	r.refusal = cmp.Or(r.refusal, cause)
}

func (r *result) leave(cause error, documents ...document) {
	r.left = append(r.left, documents...)
	r.trouble = cmp.Or(r.trouble, cause)
}

// index makes one attempt at each document.
func (c *cluster) index(ctx context.Context, documents []document, r *result) {
	if err := c.ensureTemplate(ctx); err != nil {
		r.leave(err, documents...)
		return
	}
	items, err := c.bulk(ctx, documents)
	switch tooLarge := hasStatus(err, http.StatusRequestEntityTooLarge); {
	case tooLarge && len(documents) == 1:
		r.refuse(fmt.Errorf("its %d bytes are over http.max_content_length, or a proxy's limit", len(documents[0])))
	case tooLarge:
		c.index(ctx, documents[:len(documents)/2], r)
		c.index(ctx, documents[len(documents)/2:], r)
	case err != nil:
		c.hasTemplate.Store(false) // what comes back may be a new cluster
		r.leave(err, documents...)
	}
	for i, item := range items {
		switch a := cmp.Or(item.Index, item.Create, &answer{}); {
		case a.Status == http.StatusCreated:
			r.created++
		case a.Status == http.StatusOK, a.Status == http.StatusConflict && item.Create != nil:
			r.replaced++
		case a.blamesDocument():
			r.refuse(a)
		default:
			r.leave(a, documents[i])
		}
	}
}

// item has the answer under the name of its action.
type item struct{ Index, Create *answer }

// bulk gives an item for each document, or an error.
func (c *cluster) bulk(ctx context.Context, documents []document) ([]item, error) {
	body := documents[0] // one that goes alone may be too large to copy
	if len(documents) > 1 {
		body = bytes.Join(documents, nil)
	}
	header := http.Header{}
	if len(body) >= askFirst {
		header.Set("Expect", "100-continue")
	}
	text, err := c.do(ctx, opensearchapi.BulkReq{
		Body: bytes.NewReader(body), Header: header,
		Params: opensearchapi.BulkParams{FilterPath: []string{"items.*.status", "items.*.error"}},
	})
	if err != nil {
		return nil, err
	}
	var reply struct{ Items []item }
	if json.Unmarshal(text, &reply) != nil || len(reply.Items) != len(documents) {
		return nil, errors.New("its answer does not account for each document: is the endpoint OpenSearch's?")
	}
	return reply.Items, nil
}
