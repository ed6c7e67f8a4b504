package pattern

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"
)

func of(message string) string { return string(Append(nil, []byte(message))) }

func TestPatterns(t *testing.T) {
	for message, want := range map[string]string{
		"connection to 10.0.4.17:5432 refused after 3 tries":                                     "connection to <*> refused after <*> tries",
		"2026-03-14T09:30:00.123Z  ERROR took  1.5s, offset -7\n":                                "<*> ERROR took <*>, offset <*>",
		"order deadbeef-abcd-4fed-8bad-feedfacecafe not found":                                   "order <*> not found",
		"peer aa:bb:0c:dd:ee:ff or fe80::abcd left":                                              "peer <*> or <*> left",
		"no mail for first.last+tag@example.com.":                                                "no mail for <*>.",
		"GET /users/42/cart?ids=[1, 2, 3] by cart-7d9f8c-xkqzp":                                  "GET /users/<*>/cart?ids=[<*>] by cart-<*>",
		"node-agent-xkqzp is bad-tempered":                                                       "node-agent-<*> is bad-tempered",
		"java.io.IOException at Pool.java:88 in Pool@6d06d69c":                                   "java.io.IOException at Pool.java:<*> in Pool@<*>",
		`{"error":"timeout","ms":30}`:                                                            `{"error":"timeout","ms":<*>}`,
		"Sat Mar 14 req=QwXzRtYbNmKlPoIuHgFd ab-Cd7_EfGhIjKl-MnOp-qRsT":                          "<*> req=<*>",
		"SSLHandshakeException in NullPointerException, X-Forwarded-For, ERR_CONNECTION_REFUSED": "SSLHandshakeException in NullPointerException, X-Forwarded-For, ERR_CONNECTION_REFUSED",
		"连接3失败5次": "连接<*>失败<*>次",
		"":        "",
	} {
		assert.Equal(t, want, of(message))
	}
}

func TestRandomIDsNeverShow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 20_000 {
		a, b := random.Uint64(), random.Uint64()
		message := fmt.Sprintf("request %08x-%04x-4%03x-%04x-%012x span %016x took %gs",
			uint32(a), uint16(a>>32), a>>52, uint16(b), b>>16, random.Uint64(), random.NormFloat64())
		require.Equal(t, "request <*> span <*> took <*>", of(message), message)
	}
}

func TestWhereALongMessageIsCutDoesNotShow(t *testing.T) {
	trace := strings.Repeat("\n\tat com.example.Pool.take(Pool.java:88)", 100)
	assert.Equal(t, of("failed after 1 ms"+trace), of("failed after 123456 ms"+trace))
}

func TestMessages(t *testing.T) {
	record := plog.NewLogRecord()
	record.SetEventName("login")
	require.NoError(t, record.Attributes().FromRaw(map[string]any{
		"msg": "denied", "ok": false, "tries": []any{1, 2.5}, "raw": []byte("x"),
		"kubernetes": map[string]any{"pod_name": "a"}, "fresnel.id": "1",
	}))
	assert.Equal(t, "login msg=denied ok=false raw=x tries=[1 2.5]", string(AppendMessage(nil, record)))
	record.Body().SetStr("failed")
	record.Attributes().PutStr("error", "disk full")
	assert.Equal(t, "failed error=disk full", string(AppendMessage(nil, record)))
	record.Body().SetStr(strings.Repeat("x", 2*MaxMessage))
	assert.Equal(t, "kept"+strings.Repeat("x", MaxMessage), string(AppendMessage([]byte("kept"), record)))
}

func FuzzAppend(f *testing.F) {
	f.Add("-1 a@b.c aa:1 - -2 x-bcdfg")
	f.Fuzz(func(t *testing.T, message string) {
		pattern := of(message)
		require.LessOrEqual(t, len(pattern), maxPattern)
		require.False(t, strings.ContainsAny(pattern, "0123456789"), pattern)
		require.Equal(t, "kept -"+pattern, string(Append([]byte("kept -"), []byte(message))))
	})
}

func BenchmarkAppend(b *testing.B) {
	message := []byte("2026-03-14 09:30:00,123 ERROR [pool-3] org.example.db.Pool: connection to 10.0.4.17:5432 refused; will retry in 250 ms")
	var pattern []byte
	b.ReportAllocs()
	for b.Loop() {
		pattern = Append(pattern[:0], message)
	}
}
