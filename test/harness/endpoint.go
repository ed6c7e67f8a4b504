package harness

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

var givenOut sync.Map

// FreeEndpoint returns a loopback host:port that nothing listens on. It is below the range of
// outgoing ports, so that no client takes it while its server restarts.
func FreeEndpoint() (string, error) {
	for range 100 {
		endpoint := fmt.Sprintf("127.0.0.1:%d", 10000+rand.IntN(10000))
		if _, taken := givenOut.LoadOrStore(endpoint, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", endpoint); err == nil {
			return endpoint, listener.Close()
		}
	}
	return "", errors.New("found no free port on 127.0.0.1")
}
