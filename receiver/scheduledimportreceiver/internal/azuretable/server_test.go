package azuretable

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/imports"
	"github.com/fresnel/fresnel/receiver/scheduledimportreceiver/internal/tasktest"
)

type entity = map[string]any

// server does what Azure may and its emulator never does: it gives short pages, and empty ones.
type server struct {
	tasktest.Rig
	t    *testing.T
	task *Task
	url  string
	// now is ahead, so that every run has time for more.
	now  time.Time
	last imports.Outcome

	mu       sync.Mutex
	random   *rand.Rand
	entities []entity
	blobs    map[string]storedBlob
	filters  []string
	pages    []int // the rows that each request asked for
	lookups  int
	// instead, if set, answers every request.
	instead http.HandlerFunc
}

type storedBlob struct {
	content  string
	modified time.Time
	isLocked bool
}

const secret = "c2VjcmV0"

func newServer(t *testing.T, settings string) *server {
	s := &server{t: t, random: rand.New(rand.NewPCG(1, 0)), blobs: map[string]storedBlob{}, now: time.Now().Add(time.Hour).Truncate(time.Minute).UTC()}
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.url = listener.URL
	t.Setenv("STORAGE", "TableEndpoint="+s.url+"/t;BlobEndpoint="+s.url+"/b;SharedAccessSignature=sv=1&sig="+secret)
	s.task = tasktest.Parse[Task](t, "connection: ${env:STORAGE}\n"+settings)
	return s
}

func (s *server) add(ago time.Duration, key string, e entity) {
	e["PartitionKey"], e["RowKey"] = keyOf(s.now.Add(-ago)), key
	s.entities = append(s.entities, e)
}

func (s *server) run() {
	s.t.Helper()
	var err error
	s.last, err = s.Run(s.t.Context(), s.task, s.now)
	require.NoError(s.t, err)
}

func (s *server) bodies() (all []string) {
	s.t.Helper()
	s.run()
	for _, record := range s.Records() {
		all = append(all, record.Body().Str())
	}
	return all
}

var comparison = regexp.MustCompile(`(\w+) (eq|ge|gt|lt) '((?:[^']|'')*)'`)

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	assert.Equal(s.t, secret, r.FormValue("sig"))
	if s.instead != nil {
		s.instead(w, r)
	} else if name, ok := strings.CutPrefix(r.URL.Path, "/b/"+defaultContainer+"/"); ok {
		s.serveBlob(w, r, name)
	} else {
		s.servePage(w, r)
	}
}

func (s *server) servePage(w http.ResponseWriter, r *http.Request) {
	s.filters = append(s.filters, r.FormValue("$filter"))
	found := slices.Clone(s.entities)
	for _, c := range comparison.FindAllStringSubmatch(r.FormValue("$filter"), -1) {
		found = slices.DeleteFunc(found, func(e entity) bool {
			value, _ := e[c[1]].(string)
			order := strings.Compare(value, strings.ReplaceAll(c[3], "''", "'"))
			return !map[string]bool{"eq": order == 0, "ge": order >= 0, "gt": order > 0, "lt": order < 0}[c[2]]
		})
	}
	slices.SortFunc(found, func(a, b entity) int {
		return cmp.Or(cmp.Compare(a["PartitionKey"].(string), b["PartitionKey"].(string)), cmp.Compare(a["RowKey"].(string), b["RowKey"].(string)))
	})
	from, _ := strconv.Atoi(r.FormValue("NextPartitionKey"))
	most, _ := strconv.Atoi(r.FormValue("$top"))
	to := min(len(found), from+min(most, 1+s.random.IntN(1000)))
	if !r.Form.Has("NextPartitionKey") || s.random.IntN(4) == 0 {
		to = from
	}
	if to < len(found) {
		w.Header().Set("x-ms-continuation-NextPartitionKey", strconv.Itoa(to))
	}
	s.pages = append(s.pages, most)
	_ = json.NewEncoder(w).Encode(entity{"value": found[from:to]}) // the task hangs up on a large page
}

func (s *server) serveBlob(w http.ResponseWriter, r *http.Request, name string) {
	if r.Method == http.MethodHead {
		s.lookups++
	}
	switch b, ok := s.blobs[name]; {
	case !ok:
		w.Header().Set("x-ms-error-code", "BlobNotFound")
		w.WriteHeader(http.StatusNotFound)
	case b.isLocked && r.Method == http.MethodGet:
		w.Header().Set("x-ms-error-code", "BlobArchived")
		w.WriteHeader(http.StatusConflict)
	default:
		r.Header.Set("Range", r.Header.Get("x-ms-range"))
		http.ServeContent(w, r, "", b.modified, strings.NewReader(b.content))
	}
}
