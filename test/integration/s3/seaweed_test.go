//go:build integration

package s3

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"

	"github.com/fresnel/fresnel/test/harness"
)

const (
	bucket    = "telemetry"
	region    = "us-east-1"
	accessKey = "fresnel-test"
	secretKey = "only-for-this-suite"
)

// seaweed is a SeaweedFS on loopback, whose data and ports outlive a restart.
type seaweed struct {
	*harness.Process
	endpoint string

	site *harness.Site
	args []string
}

// newSeaweed starts a store with an empty bucket, and points a site's commands at it.
func newSeaweed(t *testing.T, client *harness.Site) *seaweed {
	site := harness.NewSite(t)
	identities := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, accessKey, secretKey)
	w := &seaweed{site: site, args: []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=64", "-volume.minFreeSpace=100MiB", "-volume.preStopSeconds=0",
		"-filer", "-filer.localSocket=filer.sock",
		"-s3", "-s3.ip.bind=127.0.0.1", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", "-s3.config=" + site.Write("s3.json", identities),
	}}
	for _, flag := range []string{"master.port", "volume.port", "filer.port", "s3.port"} {
		w.endpoint = site.Endpoint() // S3's is the last
		_, port, _ := net.SplitHostPort(w.endpoint)
		_, grpcPort, _ := net.SplitHostPort(site.Endpoint())
		w.args = append(w.args, "-"+flag+"="+port, "-"+flag+".grpc="+grpcPort)
	}
	w.start(t)

	client.Lake = fmt.Sprintf("s3://%s/lake?endpoint=http://%s&use_path_style=true", bucket, w.endpoint)
	client.Env = append(client.Env, "AWS_ACCESS_KEY_ID="+accessKey, "AWS_SECRET_ACCESS_KEY="+secretKey,
		"AWS_REGION="+region, "AWS_EC2_METADATA_DISABLED=true")
	return w
}

// start returns once the store takes writes, which is some time after it listens.
func (w *seaweed) start(t *testing.T) {
	cmd := exec.Command(tool(t, "seaweedfs/bin/weed"), w.args...)
	cmd.Dir, cmd.Env = w.site.Dir, w.site.Env
	w.Process = w.site.Background(cmd)

	client := s3.New(s3.Options{
		BaseEndpoint: aws.String("http://" + w.endpoint), UsePathStyle: true, Region: region, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
	})
	require.NoError(t, w.WaitFor("taking a write", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_, _ = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(bucket)}) // after a restart, it exists
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: aws.String(bucket), Key: aws.String("probe"), Body: strings.NewReader("up")})
		return err == nil
	}))
}

// tool returns the path of a program that this suite's run script installs.
func tool(t *testing.T, name string) string {
	path, err := exec.LookPath(harness.InRepository(t, filepath.Join(".tools", name)))
	require.NoError(t, err, "run this suite with `make integration SUITE=s3`, which installs its programs")
	return path
}
