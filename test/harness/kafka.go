package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// The account on a broker's secure listener, for SCRAM-SHA-256 and SCRAM-SHA-512.
const (
	KafkaUser     = "fresnel"
	KafkaPassword = "only-for-this-suite"
)

// KafkaOptions are a broker's optional parts.
type KafkaOptions struct {
	// Secure adds a SASL_SSL listener.
	Secure bool
	// Advertised is where clients of the plain listener are sent after their first request. A proxy
	// in front of the broker sees all their traffic only if this is its address.
	Advertised string
	// Settings are more lines for server.properties.
	Settings []string
}

// Kafka is a one-node Apache Kafka on loopback, whose data and ports outlive a restart.
// Its limits are Kafka's defaults. kafka_install, in test/install.sh, fetches it.
type Kafka struct {
	*Process // the latest

	Address       string // of the plain listener
	SecureAddress string // of the SASL_SSL listener
	CAFile        string // which that listener's certificate is checked against

	folder, jars string
}

// NewKafka starts a broker that is removed when the test ends.
func NewKafka(t *testing.T, options KafkaOptions) *Kafka {
	t.Helper()
	k, err := StartKafka(t.TempDir(), options)
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = k.Kill() // it may have been stopped
		if t.Failed() {
			t.Logf("log of Kafka:\n%s", k.tail())
		}
	})
	return k
}

// StartKafka starts a new broker in an empty folder. The caller must end it.
func StartKafka(folder string, options KafkaOptions) (*Kafka, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	k := &Kafka{folder: folder, jars: filepath.Join(root, ".tools", "kafka", "lib")}
	if _, err := os.Stat(k.jars); err != nil {
		return nil, fmt.Errorf("no Kafka is installed: `make integration SUITE=kafka` fetches it (%w)", err)
	}
	if err := k.configure(options); err != nil {
		return nil, err
	}
	format := k.java("kafka.tools.StorageTool", "format", "--config", "server.properties", "--cluster-id", "ZnJlc25lbC10ZXN0cy0wMQ")
	if options.Secure {
		for _, mechanism := range []string{"SCRAM-SHA-256", "SCRAM-SHA-512"} {
			format.Args = append(format.Args, "--add-scram", fmt.Sprintf("%s=[name=%s,password=%s]", mechanism, KafkaUser, KafkaPassword))
		}
	}
	if printed, err := format.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot format Kafka's storage: %w\n%s", err, printed)
	}
	return k, k.Start()
}

const kafkaSettings = `process.roles=broker,controller
node.id=1
log.dirs=data
controller.listener.names=CONTROLLER
inter.broker.listener.name=INTERNAL
listener.security.protocol.map=CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT,PLAIN:PLAINTEXT,SECURE:SASL_SSL
num.partitions=4
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000`

const kafkaSecureSettings = `sasl.enabled.mechanisms=SCRAM-SHA-256,SCRAM-SHA-512
listener.name.secure.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.secure.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
ssl.keystore.type=PEM
ssl.keystore.location=keystore.pem`

func (k *Kafka) configure(options KafkaOptions) error {
	controller, err1 := FreeEndpoint()
	internal, err2 := FreeEndpoint() // so that the broker never reaches itself through a test's proxy
	plain, err3 := FreeEndpoint()
	secure, err4 := FreeEndpoint()
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	k.Address = plain
	lines := []string{kafkaSettings, "controller.quorum.voters=1@" + controller}
	listeners := "CONTROLLER://" + controller + ",INTERNAL://" + internal
	if options.Secure {
		k.SecureAddress, k.CAFile = secure, filepath.Join(k.folder, "ca.pem")
		if err := writeCertificate(k.CAFile, filepath.Join(k.folder, "keystore.pem")); err != nil {
			return err
		}
		lines, listeners = append(lines, kafkaSecureSettings), listeners+",SECURE://"+secure
	}
	lines = append(lines, "listeners="+listeners+",PLAIN://"+plain, "advertised.listeners="+listeners+",PLAIN://"+cmp.Or(options.Advertised, plain))
	return os.WriteFile(filepath.Join(k.folder, "server.properties"), []byte(strings.Join(append(lines, options.Settings...), "\n")), 0o600)
}

func (k *Kafka) java(class string, args ...string) *exec.Cmd {
	// The simplest collector and compiler leave a small machine's cores to what is being tested.
	flags := []string{"-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir=" + k.folder}
	cmd := exec.Command("java", append(append(flags, "-cp", filepath.Join(k.jars, "*"), class), args...)...)
	cmd.Dir, cmd.Env = k.folder, []string{"HOME=" + k.folder}
	return cmd
}

// Start starts the broker again, after Stop or Kill, and returns once it takes requests.
func (k *Kafka) Start() error {
	p, err := StartProcess(k.java("kafka.Kafka", "server.properties"))
	if err != nil {
		return err
	}
	k.Process = p
	if err := p.WaitFor("being ready", func() bool { return strings.Contains(p.Log(), "Kafka Server started") }); err != nil {
		_ = p.Kill() // err says more
		return err
	}
	return nil
}

// Stop shuts the broker down in good order.
func (k *Kafka) Stop() error {
	const javaAfterSIGTERM = 143
	return k.stop(javaAfterSIGTERM)
}
