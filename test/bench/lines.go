package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An app is a source of log lines.
type app struct {
	name  string
	lines []template
}

// A template is a line's parts, some fixed and some drawn anew for each record.
type template []part

type part func(b []byte, random *rand.Rand, at time.Time) []byte

func (t template) append(b []byte, random *rand.Rand, at time.Time) []byte {
	for _, p := range t {
		b = p(b, random, at)
	}
	return b
}

func oneOf(texts ...string) part {
	return func(b []byte, random *rand.Rand, _ time.Time) []byte { return append(b, pick(random, texts)...) }
}

func number(from, below, base int) part {
	return func(b []byte, random *rand.Rand, _ time.Time) []byte {
		return strconv.AppendInt(b, int64(from+random.IntN(below-from)), base)
	}
}

func clock(layout string) part {
	return func(b []byte, _ *rand.Rand, at time.Time) []byte { return at.AppendFormat(b, layout) }
}

var placeholders = map[string]part{
	"time":   clock("2006-01-02T15:04:05.000Z"),
	"clf":    clock("02/Jan/2006:15:04:05 -0700"),
	"syslog": clock(time.Stamp),
	"few":    number(1, 12, 10),
	"some":   number(1, 250, 10),
	"id":     number(10_000, 100_000, 10),
	"port":   number(32768, 61000, 10),
	"hex":    number(1<<28, 1<<31-1, 16),
	"user":   oneOf("deploy", "amara", "backup", "jonas", "ci", "mei", "admin"),
	"table":  oneOf("orders", "order_lines", "customers", "stock_levels", "invoices"),
	"route":  oneOf("/", "/healthz", "/api/v2/cart", "/api/v2/search?q=lamp", "/static/app.js", "/login"),
	"agent":  oneOf("kube-probe/1.31", "okhttp/4.12.0", "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0"),
}

var generatedLines = []struct {
	app   string
	lines []string
}{
	{"ingress", []string{
		`10.42.{few}.{some} - - [{clf}] "GET {route} HTTP/1.1" 200 {some} "-" "{agent}"`,
		`10.42.{few}.{some} - - [{clf}] "GET /api/v2/orders/{id} HTTP/2.0" 200 {some} "https://shop.example/account" "{agent}"`,
		`10.42.{few}.{some} - - [{clf}] "POST /api/v2/cart HTTP/2.0" 204 0 "https://shop.example/item/{id}" "{agent}"`,
	}},
	{"checkout", []string{
		`{time} [http-worker-{few}] com.example.checkout.OrderService - Placed order {id} with {few} items for delivery zone {few}`,
		`{time} [http-worker-{few}] com.example.checkout.PaymentClient - Authorisation {hex} approved in {some} ms`,
		`{time} [pool-monitor] com.example.db.Pool - Connections: {few} active, {few} idle, none waiting`,
		"{time} [http-worker-{few}] com.example.checkout.StockClient - Reservation for order {id} failed\n" +
			"java.net.SocketTimeoutException: Read timed out\n\tat com.example.checkout.StockClient.reserve(StockClient.java:88)",
	}},
	{"database", []string{
		`{time} [{some}] LOG:  duration: {some}.{few} ms  statement: SELECT * FROM {table} WHERE id = {id}`,
		`{time} [{some}] LOG:  connection authorized: user={user} database=shop`,
		`{time} [{some}] LOG:  automatic vacuum of table "shop.public.{table}": {some} pages removed, {id} remain`,
	}},
	{"bastion", []string{
		`{syslog} bastion sshd[{id}]: Accepted publickey for {user} from 198.51.100.{some} port {port} ssh2`,
		`{syslog} bastion sshd[{id}]: Failed password for {user} from 203.0.113.{few} port {port} ssh2`,
		`{syslog} bastion sshd[{id}]: session closed for user {user}`,
	}},
	{"indexer", []string{
		`ts={time} caller=consumer.go:214 msg="batch indexed" topic={table} partition={few} offset={id} documents={some}`,
		`ts={time} caller=merge.go:97 msg="segments merged" segment={hex} inputs={few}`,
		`ts={time} caller=lease.go:61 msg="lease renewed" holder=indexer-{few}`,
	}},
	{"mailer", []string{
		`{"time":"{time}","event":"message queued","template":"{table}_summary","recipient":{id},"attempt":1}`,
		`{"time":"{time}","event":"delivery deferred","reason":"mailbox busy","retry_in_seconds":{some}}`,
	}},
}

func generatedApps() (apps []app) {
	placeholder := regexp.MustCompile(`\{[a-z]+\}`)
	for _, source := range generatedLines {
		a := app{name: source.app}
		for _, line := range source.lines {
			fixed := placeholder.Split(line, -1)
			t := template{oneOf(fixed[0])}
			for i, name := range placeholder.FindAllString(line, -1) {
				t = append(t, placeholders[strings.Trim(name, "{}")], oneOf(fixed[i+1]))
			}
			a.lines = append(a.lines, t)
		}
		apps = append(apps, a)
	}
	return apps
}

// appsFromFiles makes an app of each *.log file. The longest number in each line is drawn anew,
// or a short file would repeat and compress far better than real logs.
func appsFromFiles(folder string) (apps []app, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	digits := regexp.MustCompile(`\d+`)
	for _, entry := range entries {
		name, isLog := strings.CutSuffix(entry.Name(), ".log")
		if !isLog {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		a := app{name: strings.ToLower(name)}
		for line := range strings.Lines(string(text)) {
			line = strings.TrimRight(line, "\r\n")
			from, to := len(line), len(line)
			for _, found := range digits.FindAllStringIndex(line, -1) {
				if found[1]-found[0] > to-from {
					from, to = found[0], found[1]
				}
			}
			a.lines = append(a.lines, template{oneOf(line[:from]), number(0, 100_000, 10), oneOf(line[to:])})
		}
		if a.lines != nil {
			apps = append(apps, a)
		}
	}
	if apps == nil {
		return nil, fmt.Errorf("%s holds no *.log file with lines in it", folder)
	}
	return apps, nil
}
