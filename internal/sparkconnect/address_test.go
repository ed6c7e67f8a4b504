package sparkconnect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/metadata"
)

func TestURL(t *testing.T) {
	a, err := Parse("sc://spark.example:443/;token=hunter2%3B==;catalog=my%20lake;user_id=ann;X-Databricks-Cluster-Id=c1;")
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
		a, err := Parse(location)
		require.NoError(t, err, location)
		assert.Equal(t, "sc://[::1]:15002", a.String())
		assert.Equal(t, useTLS, a.useTLS, location)
	}
}

func TestURLErrorsHoldNoSecret(t *testing.T) {
	for _, location := range []string{
		"spark://host/;token=hunter2", "sc:///;token=hunter2", "sc://host:hunter2", "sc://host:70000/;token=hunter2", "sc://ann:hunter2@host",
		"sc://host/token=hunter2", "sc://host/?token=hunter2", "sc://host/;hunter2", "sc://host/;token=hunter2%",
		"sc://host/;token=hunter2%0A", "sc://host/;token hunter2=x", "sc://host/;use_ssl=hunter2",
		"sc://host/;session_id=hunter2", "sc://host/;token=hunter2;use_ssl=false",
	} {
		_, err := Parse(location)
		require.ErrorContains(t, err, "the sc:// URL", location)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnEmptyTokenIsNamed(t *testing.T) {
	_, err := Parse("sc://host/;token=;catalog=lake")
	require.ErrorContains(t, err, "token is empty")
}
