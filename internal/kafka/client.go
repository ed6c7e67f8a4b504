package kafka

import (
	"errors"

	"github.com/IBM/sarama"
)

// IsTopicError reports whether Kafka is well, but has no such topic for us.
func IsTopicError(err error) bool {
	return errors.Is(err, sarama.ErrUnknownTopicOrPartition) || errors.Is(err, sarama.ErrInvalidTopic) ||
		errors.Is(err, sarama.ErrTopicAuthorizationFailed) || NeedsKey(err)
}

// NeedsKey reports whether err is how a compacted topic refuses a batch in which some message has no key.
func NeedsKey(err error) bool { return errors.Is(err, sarama.ErrInvalidRecord) }

// tolerant keeps a partition with no leader from stopping the others. sarama stores what it learnt
// of them and then reports a failure, on which its producer gives up and its group does not join.
type tolerant struct{ sarama.Client }

func (c tolerant) RefreshMetadata(topics ...string) error {
	if err := c.Client.RefreshMetadata(topics...); !errors.Is(err, sarama.ErrLeaderNotAvailable) || IsTopicError(err) {
		return err
	}
	return nil
}

func (c tolerant) Partitions(topic string) ([]int32, error) {
	partitions, err := c.Client.Partitions(topic)
	if errors.Is(err, sarama.ErrLeaderNotAvailable) {
		return c.Client.Partitions(topic)
	}
	return partitions, err
}

// Peek gives the record batches that a consumer would get at an offset, transaction markers too.
func Peek(client sarama.Client, topic string, partition int32, offset int64) ([]*sarama.Records, error) {
	leader, err := client.Leader(topic, partition)
	if err != nil {
		return nil, err
	}
	conf := client.Config()
	request := &sarama.FetchRequest{Version: 6, MaxBytes: conf.Consumer.Fetch.MaxBytes, Isolation: conf.Consumer.IsolationLevel, SessionEpoch: -1}
	if conf.Version.IsAtLeast(sarama.V2_1_0_0) {
		request.Version = 10 // the first that may be answered with zstd
	}
	request.AddBlock(topic, partition, offset, conf.Consumer.Fetch.Default, -1)
	response, err := leader.Fetch(request)
	if err != nil {
		return nil, err
	}
	switch block := response.GetBlock(topic, partition); {
	case block == nil:
		return nil, sarama.ErrIncompleteResponse
	case !errors.Is(block.Err, sarama.ErrNoError):
		return nil, block.Err
	default:
		return block.RecordsSet, nil
	}
}
