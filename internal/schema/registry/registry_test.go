package registry

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/internal/lake/store"
	"github.com/fresnel/fresnel/internal/schema"
	"github.com/fresnel/fresnel/internal/state/statetest"
)

var roomy = Limits{Datasets: 100, Fields: 100, Columns: 100}

func open(t *testing.T, path string) *Registry {
	r, err := Open(t.Context(), statetest.Open(t, path))
	require.NoError(t, err)
	return r
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "state.db") }

func ask(dataset string, t schema.Type, keys ...string) Request {
	r := Request{Key: schema.Key{Table: "logs", Name: dataset}}
	for _, key := range keys {
		r.Learned = append(r.Learned, schema.Field{Path: schema.NewPath(schema.InAttributes, key), Type: t})
	}
	return r
}

func TestReplicasThatRaceAgree(t *testing.T) {
	path := newPath(t)
	replicas, made := []*Registry{open(t, path), open(t, path), open(t, path)}, make([]int, 3)
	var racing errgroup.Group
	for i, r := range replicas {
		racing.Go(func() error {
			for _, n := range rand.New(rand.NewPCG(uint64(i), 0)).Perm(24) {
				request := ask(fmt.Sprint(n%2), schema.Type(n/2%3), []string{"a.b", "a_b", "A.B", "a-b"}[n/6])
				versions, err := r.Extend(t.Context(), []Request{request}, roomy)
				if made[i] += len(versions); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, racing.Wait())
	assert.Equal(t, 24, made[0]+made[1]+made[2], "each version is made, and so announced, once")
	fresh := open(t, path).Snapshot()
	assert.Len(t, fresh.Columns["logs"], 12)
	for _, r := range replicas {
		assert.Equal(t, fresh, r.Snapshot())
	}
}

func TestLimits(t *testing.T) {
	r, limits := open(t, newPath(t)), Limits{Datasets: 2, Fields: 2, Columns: 3}
	extend := func(request Request) (columns []string) {
		made, err := r.Extend(t.Context(), []Request{request}, limits)
		require.NoError(t, err)
		for _, v := range made {
			for _, c := range v.Added {
				columns = append(columns, c.Name)
			}
		}
		return columns
	}
	assert.Equal(t, []string{"attr_a", "attr_b"}, extend(ask("greedy", schema.Int, "a", "b", "c")))
	assert.Equal(t, []string{"attr_d", ""}, extend(ask("modest", schema.Int, "d", "e")))
	assert.Empty(t, extend(ask("third", schema.Int, "a")))
	assert.Equal(t, []string{"attr_a"}, extend(ask(OtherDatasets, schema.Int, "a")))
	declared := ask("greedy", schema.Int, "c")
	declared.Declared, declared.Learned = declared.Learned, nil
	assert.Equal(t, []string{"attr_c"}, extend(declared))
}

func TestAFullRegistryLeavesEachDatasetItsShare(t *testing.T) {
	limits, s := Limits{Datasets: 2000, Fields: 4, Columns: 1000}, emptySnapshot()
	extend := func(r Request) (size int) {
		var err error
		s, err = s.with(s.plan([]Request{r}, limits, time.Now()))
		require.NoError(t, err)
		return s.Datasets[r.Key].Size()
	}
	long := strings.Repeat("x", 300)
	s.weight = shared - 1
	greedy := ask("greedy", schema.Int, long+"a", long+"b", long+"c")
	assert.Equal(t, 2, extend(greedy))
	assert.False(t, s.HasRoom(s.Datasets[greedy.Key], limits))
	assert.True(t, s.HasRoom(s.Datasets[greedy.Key], Limits{Fields: math.MaxInt}))
	assert.Equal(t, 4, extend(ask("modest", schema.Int, "a", "b", "c", strings.Repeat("d", 40))))
	assert.Equal(t, 3, extend(Request{Key: greedy.Key, Declared: greedy.Learned}))

	s = emptySnapshot()
	assert.Equal(t, 3, extend(greedy), "while the registry is not full")
}

func TestGreedyDatasetsLeaveColumnsForAModestOne(t *testing.T) {
	var requests []Request
	for job := range 6 {
		var ids []string
		for i := range 200 {
			ids = append(ids, fmt.Sprint(job, "-", i))
		}
		requests = append(requests, ask(fmt.Sprint("job-", job), schema.Int, ids...))
	}
	planned := emptySnapshot().plan(append(requests, ask("shop", schema.Int, "status")), Limits{Datasets: 10, Fields: 200, Columns: 1000}, time.Now())
	assert.Equal(t, "attr_status", planned.Versions[6].Added[0].Name)
}

func TestOutageKeepsWhatIsKnownAndEnds(t *testing.T) {
	ctx, r := t.Context(), open(t, newPath(t))
	_, err := r.Extend(ctx, []Request{ask("cart", schema.Int, "a")}, roomy)
	require.NoError(t, err)
	known := r.Snapshot()

	_, err = r.db.ExecContext(ctx, "PRAGMA query_only = true")
	require.NoError(t, err)
	_, err = r.Extend(ctx, []Request{ask("cart", schema.Int, "b")}, roomy)
	require.Error(t, err)
	require.Error(t, r.refresh(ctx), "a database that can only be read is still down")
	assert.True(t, r.Down())
	assert.Same(t, known, r.Snapshot())

	_, err = r.db.ExecContext(ctx, "PRAGMA query_only = false")
	require.NoError(t, err)
	require.NoError(t, r.refresh(ctx))
	assert.False(t, r.Down())
}

func TestOneOfTheRegistriesThatRaceGetsTheLake(t *testing.T) {
	lake, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "lake"))
	require.NoError(t, err)
	registries, outcomes := []*Registry{open(t, newPath(t)), open(t, newPath(t)), open(t, newPath(t))}, make(chan error)
	for _, r := range registries {
		go func() { outcomes <- r.Bind(t.Context(), lake) }()
	}
	refused := 0
	for range registries {
		if err := <-outcomes; err != nil {
			require.ErrorIs(t, err, ErrOtherRegistry)
			refused++
		}
	}
	assert.Equal(t, 2, refused)
}

func TestFakedEventCannotOverruleAFooter(t *testing.T) {
	status := schema.Column{Field: ask("", schema.Int, "status").Learned[0], Name: "attr_status"}
	other := ask("", schema.String, "status", "body").Learned
	lacking, err := emptySnapshot().lacks(Contents{
		Columns: map[string][]schema.Column{"logs": {status}},
		Versions: []schema.Version{{Key: schema.Key{Table: "logs", Name: "x"}, Number: 1, Added: []schema.Column{
			{Field: other[0], Name: "attr_status"}, {Field: other[1], Name: "body"},
		}}},
	})
	require.NoError(t, err)
	assert.Equal(t, []schema.Column{status}, lacking.Columns["logs"])
}
