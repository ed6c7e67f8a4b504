package source

import (
	"bytes"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

const (
	// largestBatch is twice what a server sends by default.
	largestBatch = 256 << 20
	// farewell bounds the wait for a server to end a session.
	farewell = 5 * time.Second
)

// sparkSession has a connection of its own, and runs one statement at a time.
type sparkSession struct {
	sparkAddress
	conn  *grpc.ClientConn
	id    string
	began time.Time
	// serverID makes a server that has lost the session say so, rather than start one without our settings.
	serverID string
}

func newSparkSession(a sparkAddress) (*sparkSession, error) {
	security := insecure.NewCredentials()
	if a.useTLS {
		security = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	conn, err := grpc.NewClient("passthrough:///"+a.endpoint, grpc.WithTransportCredentials(security),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(largestBatch)))
	if err != nil {
		return nil, err
	}
	return &sparkSession{sparkAddress: a, conn: conn, id: uuid.NewString(), began: time.Now()}, nil
}

func (s *sparkSession) query(ctx context.Context, statement string, visit func(Row)) error {
	if s.serverID == "" { // the session is new, or Spark is older than 4 and may have replaced it unseen
		if err := s.setUp(ctx); err != nil {
			return errors.New(err.Error()) // no refusal, as the statement is not at fault
		}
	}
	return s.execute(ctx, statement, visit)
}

func (s *sparkSession) setUp(ctx context.Context) error {
	run := func(statement string) error { return s.execute(ctx, statement, func(Row) {}) }
	// With these on, a quoted name can be taken for a ${variable} or a pattern. A managed service may lock them.
	for _, key := range []string{"spark.sql.variable.substitute", "spark.sql.parser.quotedRegexColumnNames"} {
		if err := run("SET " + key + " = false"); err != nil && !IsFault(err) {
			return err
		}
	}
	if err := run("SET TIME ZONE 'UTC'"); err != nil || s.catalog == "" {
		return err
	}
	if err := run("SET CATALOG `" + strings.ReplaceAll(s.catalog, "`", "``") + "`"); err != nil {
		return fmt.Errorf("its catalog cannot be used: %w", err)
	}
	return nil
}

func (s *sparkSession) execute(ctx context.Context, statement string, visit func(Row)) error {
	ctx, cancel := context.WithCancel(metadata.NewOutgoingContext(ctx, s.headers))
	defer cancel()
	stream, err := s.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, sparkService+"ExecutePlan")
	if err != nil {
		return explainSpark(err, s.token)
	}
	request := s.request("ExecutePlanRequest")
	request.child("plan").child("root").child("sql").setText("query", statement)
	if s.serverID != "" {
		request.setText("client_observed_server_side_session_id", s.serverID)
	}
	if err := stream.SendMsg(request.Interface()); err != nil && !errors.Is(err, io.EOF) { // after EOF, RecvMsg has the cause
		return explainSpark(err, s.token)
	}
	for {
		response := newSparkMessage("ExecutePlanResponse")
		if err := stream.RecvMsg(response.Interface()); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explainSpark(err, s.token)
		}
		if id := response.get("server_side_session_id").String(); id != "" {
			s.serverID = id
		}
		if batch := response.child("arrow_batch").get("data").Bytes(); len(batch) > 0 {
			if err := visitArrow(batch, visit); err != nil {
				return err
			}
		}
	}
}

func (s *sparkSession) request(name string) sparkMessage {
	request := newSparkMessage(name)
	request.setText("session_id", s.id)
	request.setText("client_type", s.agent)
	request.child("user_context").setText("user_id", s.user)
	return request
}

// end stops the session's job, which can outlive a cancelled call. A server that does not hear of it
// lets the session expire, so no error matters.
func (s *sparkSession) end() {
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(context.Background(), s.headers), farewell)
	defer cancel()
	interrupt := s.request("InterruptRequest")
	interrupt.setEnum("interrupt_type", "INTERRUPT_TYPE_ALL")
	_ = s.conn.Invoke(ctx, sparkService+"Interrupt", interrupt.Interface(), newSparkMessage("InterruptResponse").Interface())
	_ = s.conn.Invoke(ctx, sparkService+"ReleaseSession", s.request("ReleaseSessionRequest").Interface(), newSparkMessage("ReleaseSessionResponse").Interface())
	_ = s.conn.Close()
}

func visitArrow(stream []byte, visit func(Row)) error {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return err
	}
	defer reader.Release()
	row := make(Row, reader.Schema().NumFields())
	for reader.Next() {
		batch := reader.RecordBatch()
		for i := range int(batch.NumRows()) {
			for j, column := range batch.Columns() {
				if row[j] = (sql.NullString{}); column.IsValid(i) && column.DataType().ID() != arrow.NULL {
					// A copy, or a name that is kept would keep its whole batch.
					row[j] = sql.NullString{String: strings.Clone(column.ValueStr(i)), Valid: true}
				}
			}
			visit(row)
		}
	}
	return reader.Err()
}
