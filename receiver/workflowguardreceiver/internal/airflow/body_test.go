package airflow

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyWhatIsDecodedMayNotBeCrowded(t *testing.T) {
	zeros := strings.Repeat("0,", mostMembers-1) + "0"
	for text, want := range map[string]error{
		`{"total_entries":1,"tasks":[` + zeros + `]}`:                                  nil,
		`{"total_entries":1,"tasks":[{"conf":[0,` + zeros + `]},"\"0,` + zeros + `"]}`: nil,
		`{"total_entries":1,"tasks":["\\",` + zeros + `]}`:                             errCrowded,
		`{` + strings.Repeat(`"a":0,`, mostMembers) + `"a":0}`:                         errCrowded,
	} {
		assert.ErrorIs(t, errorOf(decodePage([]byte(text), "tasks")), want)
	}
}

func TestLargeRepliesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, large := newRig(), strings.Repeat("x", int(largeReply))
		r.mux.Handle("/api/v2/dags/{id}/tasks", paged("tasks", 1, sampleTask.with(object{"doc_md": large})))
		r.mux.Handle("/api/v2/dagSources/{id}", answer(http.StatusOK, object{"content": large}))
		r.mux.Handle("/api/v2/dags/etl", answer(http.StatusOK, sampleDAG))
		holder, end := r.takingTurns(t.Context())
		require.NoError(t, errorOf(readBody(holder, strings.NewReader(large))))

		done := make(chan error, 2)
		cancelled, cancel := context.WithCancel(t.Context())
		for _, ctx := range []context.Context{t.Context(), cancelled} {
			go func() {
				_, _, err := r.Definition(ctx, "etl")
				done <- err
			}()
		}
		synctest.Wait()
		assert.Empty(t, done)
		require.NoError(t, errorOf(r.Workflow(t.Context(), "etl")), "a small reply does not wait")
		cancel()
		require.ErrorIs(t, <-done, context.Canceled)
		end()
		require.NoError(t, <-done)
		assert.Empty(t, r.large)
	})
}
