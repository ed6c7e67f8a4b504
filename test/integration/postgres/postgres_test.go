//go:build integration

package postgres

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"
	"golang.org/x/sync/errgroup"

	"github.com/fresnel/fresnel/test/harness"
)

// replica shares the site's lake and the database, and has a spool of its own.
func replica(site *harness.Site, url, name string) harness.Example {
	return site.AllInOne(fmt.Sprintf("extensions::state::url: %q", url),
		fmt.Sprintf("exporters::parquet: {flush_interval: 200ms, spool: {directory: %s}}", name))
}

var (
	keys  = []string{"a.b", "a_b", "A.B", "a-b", "a b", "time", "Time", "status", "status__string", "status__int"}
	types = []func([]byte) []byte{
		func(b []byte) []byte { return msgp.AppendInt(b, 1) },
		func(b []byte) []byte { return msgp.AppendString(b, "one") },
		func(b []byte) []byte { return msgp.AppendFloat64(b, 1.5) },
		func(b []byte) []byte { return msgp.AppendBool(b, true) },
	}
)

// sendEveryField sends each key with each type, for two services, one at a time and in its own order.
func sendEveryField(endpoint string, seed uint64) error {
	sender, err := harness.Dial(endpoint)
	if err != nil {
		return err
	}
	defer sender.Close()
	for _, n := range rand.New(rand.NewPCG(seed, 0)).Perm(2 * len(keys) * len(types)) {
		key, kind := keys[n/2%len(keys)], n/2/len(keys)
		entry := msgp.AppendString(msgp.AppendString(harness.AppendEntry(nil, time.Now(), 2), "message"), fmt.Sprint(key, "/", kind))
		if err := sender.Send(harness.NewFrame(fmt.Sprint("service-", n%2), n, types[kind](msgp.AppendString(entry, key)), 1)); err != nil {
			return err
		}
	}
	return nil
}

func TestTwoCollectorsRace(t *testing.T) {
	t.Parallel()
	db, site := harness.NewPostgres(t), harness.NewSite(t)
	replicas := []harness.Example{replica(site, db.URL, "one"), replica(site, db.URL, "two")}
	collectors := []*harness.Process{replicas[0].Launch(), replicas[1].Launch()} // they race to migrate and to bind, too
	var racing errgroup.Group
	for _, c := range collectors {
		require.NoError(t, c.WaitReady())
	}
	for i := range 4 {
		racing.Go(func() error { return sendEveryField(replicas[i%2].Forward, uint64(i)) })
	}
	require.NoError(t, racing.Wait())
	for _, c := range collectors {
		require.NoError(t, c.Stop())
		assert.NotContains(t, c.Log(), "warn")
		assert.NotContains(t, c.Log(), harness.PostgresPassword)
	}

	// Each field is in exactly one column, which no other field is in, whoever wrote it.
	fields := len(keys) * len(types)
	type tally struct{ Cells, Fields, Names, Pairs int }
	assert.Equal(t, []tally{{8 * fields, fields, fields, fields}}, harness.Query[tally](site, `
		SELECT count(*) AS cells, count(DISTINCT body) AS fields, count(DISTINCT c) AS names, count(DISTINCT (body, c)) AS pairs
		FROM (SELECT body, COLUMNS('^attr_[ats]')::VARCHAR FROM logs) UNPIVOT (v FOR c IN (COLUMNS('^attr_')))`))
	assert.Equal(t, 2*fields, site.Count("events WHERE name = 'fresnel.schema_change'"))
	assert.Equal(t, 2*fields, site.Count("(SELECT DISTINCT attr('dataset'), attr('version') FROM events WHERE name = 'fresnel.schema_change')"))

	// The lake alone gives the same registry back, in either kind of database.
	shown := site.Fresnel("schema", "show", "service-1", "--state", db.URL)
	for _, url := range []string{"rebuilt.db", db.URL} {
		site.Fresnel("schema", "rebuild", "--replace", "--state", url)
		assert.Equal(t, shown, site.Fresnel("schema", "show", "service-1", "--state", url))
	}
}

func TestRecordsFlowThroughAnOutage(t *testing.T) {
	t.Parallel()
	db, site := harness.NewPostgres(t), harness.NewSite(t)
	example := replica(site, db.URL, "spool")
	send := func(step string) {
		site.Fresnel("send", "--to", example.Forward, site.Write("cart.log", fmt.Sprintf(`{"message": %q, "known": 1, %[1]q: 2}`, step)))
	}
	typedAgain := func(collector *harness.Process, step string) {
		require.NoError(t, collector.WaitFor("typing again", func() bool {
			send(step)
			return site.Count("(DESCRIBE logs) WHERE column_name = 'attr_"+step+"'") > 0
		}))
	}
	collector := example.Start()
	send("before")
	db.Stop()
	send("during")
	db.Start()
	typedAgain(collector, "after")
	require.NoError(t, collector.Stop())
	assert.Equal(t, 1, strings.Count(collector.Log(), "The schema registry is not available"))
	assert.Equal(t, 1, site.Count("logs WHERE attr_known = 1 AND (attributes ->> 'during') = '2' AND attr('during') = '2'"))

	db.Stop()
	collector = example.Start()
	send("cold")
	db.Start()
	typedAgain(collector, "warm")
	require.NoError(t, collector.Stop())
	assert.Equal(t, 1, site.Count("logs WHERE attr('known') = '1' AND attr('cold') = '2'"))
	assert.NotContains(t, collector.Log(), harness.PostgresPassword)
}

func TestUnusableDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	db, site := harness.NewPostgres(t), harness.NewSite(t)
	require.NoError(t, site.AllInOne().Start().Stop()) // binds the lake to a SQLite registry
	for cause, url := range map[string]string{
		"password authentication failed":   strings.Replace(db.URL, "@", "-mistyped@", 1),
		`database "typo" does not exist`:   strings.Replace(db.URL, "/postgres?", "/typo?", 1),
		"bound to another schema registry": db.URL,
	} {
		err := replica(site, url, "spool").Launch().WaitReady()
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), harness.PostgresPassword)
	}
}
