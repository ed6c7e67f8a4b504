package keeperreceiver

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
)

// maxAddresses are all asked at once, or a few silent ones would use up the others' time.
const maxAddresses = 5000

// answer is what one address said.
type answer struct {
	address string
	err     error
	figures *figures // if it was asked for its metrics, and gave them
}

// answers has a list for each kind of question, since every replica gets each.
type answers struct{ metrics, health, brokers []answer }

// prober asks all of a tier's addresses.
type prober struct {
	cfg     *Tier
	tls     *tls.Config
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

func newProber(ctx context.Context, cfg *Tier) (*prober, error) {
	secure, err := cfg.TLS.LoadTLSConfig(ctx)
	return &prober{cfg: cfg, tls: secure, resolve: net.DefaultResolver.LookupNetIP}, err
}

func (p *prober) ask(ctx context.Context) (a answers) {
	var asking sync.WaitGroup
	asking.Go(func() { a.metrics = p.askAll(ctx, p.cfg.Metrics, hostOfURL, p.scrape) })
	asking.Go(func() { a.health = p.askAll(ctx, p.cfg.Health, hostOfURL, p.check) })
	a.brokers = p.askAll(ctx, p.cfg.Brokers, func(broker string) string { return broker }, connect)
	asking.Wait()
	return a
}

type question func(ctx context.Context, target, address string) (*figures, error)

func (p *prober) askAll(ctx context.Context, targets []string, hostOf func(string) string, ask question) []answer {
	var asking sync.WaitGroup
	byTarget := make([][]answer, len(targets))
	for i, target := range targets {
		asking.Go(func() {
			addresses, err := p.addresses(ctx, hostOf(target))
			if err != nil {
				byTarget[i] = []answer{{address: hostOf(target), err: err}}
			}
			for _, address := range addresses {
				byTarget[i] = append(byTarget[i], answer{address: address})
			}
			for j := range addresses {
				a := &byTarget[i][j]
				asking.Go(func() { a.figures, a.err = ask(ctx, target, a.address) })
			}
		})
	}
	asking.Wait()
	return slices.Concat(byTarget...)
}

func hostOfURL(target string) string {
	u, _ := url.Parse(target) // the config has been checked
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
}

// addresses keeps to one family, in which each replica has one. A server on localhost listens on only one.
func (p *prober) addresses(ctx context.Context, hostPort string) (addresses []string, err error) {
	host, port, _ := net.SplitHostPort(hostPort)
	ips, err := p.resolve(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	hasV4 := slices.ContainsFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() })
	for _, ip := range ips {
		if ip = ip.Unmap(); ip.Is4() == hasV4 {
			addresses = append(addresses, net.JoinHostPort(ip.String(), port))
		}
	}
	if len(addresses) > maxAddresses {
		return nil, fmt.Errorf("the name has over %d addresses", maxAddresses)
	}
	slices.Sort(addresses)
	return slices.Compact(addresses), nil
}

// clientFor keeps the URL's host for TLS and for the Host header, and dials the address.
func (p *prober) clientFor(ctx context.Context, address string) *http.Client {
	dial := func(_ context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address) // the transport's context outlives the request
	}
	return &http.Client{
		Transport:     &http.Transport{TLSClientConfig: p.tls, DisableKeepAlives: true, DialContext: dial},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (p *prober) scrape(ctx context.Context, target, address string) (*figures, error) {
	f, err := callAndRead(ctx, p.clientFor(ctx, address), http.MethodGet, target, nil, readFigures)
	if err != nil {
		return nil, err
	}
	return &f, nil
}

func (p *prober) check(ctx context.Context, target, address string) (*figures, error) {
	discard := func(body io.Reader) (int64, error) { return io.Copy(io.Discard, body) }
	_, err := callAndRead(ctx, p.clientFor(ctx, address), http.MethodGet, target, nil, discard)
	return nil, err
}

func connect(ctx context.Context, _, address string) (*figures, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return nil, conn.Close()
}
