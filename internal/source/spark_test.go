package source

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func TestSparkURL(t *testing.T) {
	a, err := parseSpark("sc://spark.example:443/;token=hunter2%3B==;catalog=my%20lake;user_id=ann;X-Databricks-Cluster-Id=c1;")
	require.NoError(t, err)
	assert.Equal(t, "sc://spark.example:443/my lake", a.String())
	assert.Equal(t, "ann", a.user)
	assert.Equal(t, metadata.Pairs("authorization", "Bearer hunter2;==", "x-databricks-cluster-id", "c1"), a.headers)

	for location, useTLS := range map[string]bool{
		"sc://[::1]":                             false,
		"sc://[::1]/;use_ssl=True":               true,
		"sc://[::1]/;token=t":                    true,
		"sc://[::1]:15002;token=t;use_ssl=false": false,
	} {
		a, err := parseSpark(location)
		require.NoError(t, err, location)
		assert.Equal(t, "sc://[::1]:15002", a.String())
		assert.Equal(t, useTLS, a.useTLS, location)
	}
}

func TestSparkURLErrorsHoldNoSecret(t *testing.T) {
	for _, location := range []string{
		"sc:///;token=hunter2", "sc://host:hunter2", "sc://host:70000/;token=hunter2", "sc://ann:hunter2@host",
		"sc://host/token=hunter2", "sc://host/?token=hunter2", "sc://host/;hunter2", "sc://host/;token=hunter2%",
		"sc://host/;token=hunter2%0A", "sc://host/;token hunter2=x", "sc://host/;use_ssl=hunter2",
		"sc://host/;session_id=hunter2", "sc://host/;token=hunter2;use_ssl=false",
	} {
		_, _, err := openSpark(location)
		require.ErrorContains(t, err, "the sc:// URL", location)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestSparkOutageIsNoFault(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	proxy := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		return status.Errorf(codes.PermissionDenied, "refused %s", metadata.ValueFromIncomingContext(stream.Context(), "authorization"))
	}))
	go func() { _ = proxy.Serve(listener) }() // until it is stopped
	defer proxy.Stop()
	s, err := Open("sc://"+listener.Addr().String()+"/;token=hunter2;use_ssl=false", DefaultLimits())
	require.NoError(t, err)
	defer s.Close()

	for _, cause := range []string{"refused [Bearer ...]", "Unavailable"} {
		err = s.Query(t.Context(), "SELECT 'hunter2'", func(Row) {})
		require.ErrorIs(t, err, ErrUnavailable)
		assert.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), "hunter2")
		proxy.Stop()
	}
}
