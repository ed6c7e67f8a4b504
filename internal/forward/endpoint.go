package forward

import (
	"fmt"
	"net"
	"strconv"
	"strings"
)

// DefaultEndpoint is where Forward senders and receivers meet unless told otherwise.
const DefaultEndpoint = "localhost:24224"

// ParseEndpoint returns the arguments for net.Dial or net.Listen.
func ParseEndpoint(endpoint string) (network, address string, err error) {
	if path, ok := strings.CutPrefix(endpoint, "unix://"); (ok && path != "") || strings.HasPrefix(endpoint, "/") {
		return "unix", path, nil
	}
	address = strings.TrimPrefix(endpoint, "tcp://")
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", "", fmt.Errorf("%q is not HOST:PORT, tcp://HOST:PORT or unix://PATH", endpoint)
	}
	return "tcp", address, nil
}
