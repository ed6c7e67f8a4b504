package harness

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/require"
)

// What every Seaweed has.
const (
	Bucket    = "telemetry"
	region    = "us-east-1"
	accessKey = "fresnel-test"
	SecretKey = "only-for-this-suite"
)

// Seaweed is a SeaweedFS on loopback, whose data and ports outlive a restart. seaweed_install, in test/install.sh, fetches it.
type Seaweed struct {
	*Process // the latest

	Endpoint string
	Lake     string   // a URL in its bucket
	Env      []string // what a client needs

	folder, program string
	args            []string
}

// NewSeaweed starts a store that is removed when the test ends, and points a site's commands at it.
func NewSeaweed(t *testing.T, client *Site) *Seaweed {
	t.Helper()
	w, err := StartSeaweed(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = w.Kill() // it may have been stopped
		if t.Failed() {
			t.Logf("log of SeaweedFS:\n%s", w.tail())
		}
	})
	client.Lake, client.Env = w.Lake, append(client.Env, w.Env...)
	return w
}

// StartSeaweed starts a store with an empty bucket, in an empty folder. The caller must end it.
func StartSeaweed(folder string) (*Seaweed, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	w := &Seaweed{folder: folder, program: filepath.Join(root, ".tools", "seaweedfs", "bin", "weed"), args: []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=64", "-volume.minFreeSpace=100MiB", "-volume.preStopSeconds=0",
		"-filer", "-filer.localSocket=filer.sock",
		"-s3", "-s3.ip.bind=127.0.0.1", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0", "-s3.config=s3.json",
	}}
	if _, err := os.Stat(w.program); err != nil {
		return nil, fmt.Errorf("no SeaweedFS is installed: `make integration SUITE=s3` fetches it (%w)", err)
	}
	for _, flag := range []string{"master.port.grpc", "master.port", "volume.port.grpc", "volume.port", "filer.port.grpc", "filer.port", "s3.port.grpc", "s3.port"} {
		if w.Endpoint, err = FreeEndpoint(); err != nil { // S3's is the last
			return nil, err
		}
		_, port, _ := net.SplitHostPort(w.Endpoint)
		w.args = append(w.args, "-"+flag+"="+port)
	}
	w.Lake = fmt.Sprintf("s3://%s/lake?endpoint=http://%s&use_path_style=true", Bucket, w.Endpoint)
	w.Env = []string{"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_REGION=" + region, "AWS_EC2_METADATA_DISABLED=true"}
	identities := fmt.Appendf(nil, `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, accessKey, SecretKey)
	if err := os.WriteFile(filepath.Join(folder, "s3.json"), identities, 0o600); err != nil {
		return nil, err
	}
	return w, w.Start()
}

// Start returns once the store takes writes, which is some time after it listens.
func (w *Seaweed) Start() error {
	cmd := exec.Command(w.program, w.args...)
	cmd.Dir, cmd.Env = w.folder, []string{"HOME=" + w.folder, "TMPDIR=" + w.folder}
	process, err := StartProcess(cmd)
	if err != nil {
		return err
	}
	w.Process = process
	client := s3.New(s3.Options{
		BaseEndpoint: aws.String("http://" + w.Endpoint), UsePathStyle: true, Region: region, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, SecretKey, ""),
	})
	err = w.WaitFor("taking a write", func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_, _ = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(Bucket)}) // after a restart, it exists
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: aws.String(Bucket), Key: aws.String("probe"), Body: strings.NewReader("up")})
		return err == nil
	})
	if err != nil {
		_ = w.Kill() // it may have ended
	}
	return err
}
