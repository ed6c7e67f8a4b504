package catalog

import (
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/internal/lake/format"
	"github.com/fresnel/fresnel/internal/lake/laketest"
)

func march(day, hour, minute int) time.Time {
	return time.Date(2026, time.March, day, hour, minute, 0, 0, time.UTC)
}

func sampleLake() *laketest.Bucket {
	return laketest.NewBucket(map[string][]byte{
		"logs/retention=default/date=2026-03-13/hour=23/a.parquet":  nil,
		"logs/retention=default/date=2026-03-14/hour=00/b.parquet":  nil,
		"logs/retention=default/date=2026-03-14/hour=09/c.parquet":  nil,
		"logs/retention=short/date=2026-03-14/hour=09/d.parquet":    nil,
		"logs/retention=short/date=2026-03-15/hour=10/e.parquet":    nil,
		"spans/retention=default/date=2026-03-14/hour=09/f.parquet": nil,

		"logs/retention=default/date=2026-03-14/hour=09/.g.parquet.tmp": nil,
		"logs/retention=default/date=2026-03-14/hour=09/._c.parquet":    nil,
		"logs/retention=default/date=2026-03-14/hour=09/_SUCCESS":       nil,
		"logs/retention=default/date=2026-03-14/hour=24/h.parquet":      nil,
		"logs/retention=default/date=soon/hour=09/i.parquet":            nil,
		"logs/metadata/j.parquet":                                       nil,
	})
}

func TestFilesWithinARange(t *testing.T) {
	india := time.FixedZone("", 5*3600+1800)
	for name, c := range map[string]struct {
		within Range
		want   string
	}{
		"open":                  {Range{}, "abcde"},
		"since is included":     {Range{Since: march(14, 0, 0)}, "bcde"},
		"until is not":          {Range{Until: march(14, 9, 0)}, "ab"},
		"inside one hour":       {Range{march(14, 9, 10), march(14, 9, 20)}, "cd"},
		"an hour's last moment": {Range{Since: march(14, 10, 0).Add(-time.Nanosecond)}, "cde"},
		"between files":         {Range{march(14, 1, 0), march(14, 9, 0)}, ""},
		"in another zone":       {Range{march(13, 23, 30).In(india), march(14, 0, 0).In(india)}, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			files, err := Files(t.Context(), sampleLake(), "logs", c.within)
			require.NoError(t, err)
			var got string
			for _, f := range files {
				got += path.Base(f.Name)[:1]
				assert.Equal(t, path.Dir(f.Name), f.Partition.Folder())
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestOtherFoldersAreNotListed(t *testing.T) {
	lake := sampleLake()
	files, err := Files(t.Context(), lake, "logs", Range{march(14, 0, 0), march(14, 1, 0)})
	require.NoError(t, err)
	require.Len(t, files, 1)
	assert.Equal(t, format.Partition{Table: "logs", Class: "default", Hour: march(14, 0, 0)}, files[0].Partition)
	listed, _ := lake.Requests()
	assert.Equal(t, []string{
		"logs",
		"logs/retention=default",
		"logs/retention=default/date=2026-03-14",
		"logs/retention=default/date=2026-03-14/hour=00",
		"logs/retention=short",
		"logs/retention=short/date=2026-03-14",
	}, listed)
}

func TestHasTables(t *testing.T) {
	found, err := HasTables(t.Context(), sampleLake())
	require.NoError(t, err)
	assert.True(t, found)

	for file, want := range map[string]bool{"lake/logs/a": false, "logs/app.log": false, "logs/old/app.log": false, "spans/metadata/v1.json": true} {
		found, err = HasTables(t.Context(), laketest.NewBucket(map[string][]byte{file: nil}))
		require.NoError(t, err)
		assert.Equal(t, want, found, file)
	}
}
