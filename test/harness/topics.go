package harness

import (
	"context"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topics are managed and read with franz-go, so that the product's own client never checks itself.

// withClient gives each call connections of its own, since the broker may have restarted.
func (k *Kafka) withClient(use func(context.Context, *kgo.Client) error, options ...kgo.Opt) error {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(k.Address))...)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	return use(ctx, client)
}

// CreateTopics makes topics with four partitions and Kafka's default limits, and waits for their leaders.
func (k *Kafka) CreateTopics(names ...string) error {
	request := kmsg.NewPtrCreateTopicsRequest()
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1})
	}
	return k.withClient(func(ctx context.Context, client *kgo.Client) error {
		response, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
				return fmt.Errorf("cannot create %s: %w", topic.Topic, err)
			}
			if err := k.WaitFor("leading "+topic.Topic, func() bool { _, err := k.Size(topic.Topic); return err == nil }); err != nil {
				return err
			}
		}
		return nil
	})
}

// SetLimit sets a topic's max.message.bytes, and waits until the broker reports it.
func (k *Kafka) SetLimit(topic string, bytes int) error {
	const key = "max.message.bytes"
	value := strconv.Itoa(bytes)
	change := kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: &value}},
	}}}
	describe := kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{key},
	}}}
	return k.withClient(func(ctx context.Context, client *kgo.Client) error {
		response, err := change.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		if err := kerr.ErrorForCode(response.Resources[0].ErrorCode); err != nil {
			return fmt.Errorf("cannot set the limit of %s: %w", topic, err)
		}
		return k.WaitFor("taking the new limit", func() bool {
			now, err := describe.RequestWith(ctx, client)
			return err == nil && len(now.Resources[0].Configs) == 1 && *now.Resources[0].Configs[0].Value == value
		})
	})
}

// Size is the number of messages that a topic has been given.
func (k *Kafka) Size(topic string) (messages int, err error) {
	err = k.withClient(func(ctx context.Context, client *kgo.Client) error {
		metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}}).RequestWith(ctx, client)
		if err != nil {
			return err
		}
		if err := kerr.ErrorForCode(metadata.Topics[0].ErrorCode); err != nil {
			return err
		}
		request := kmsg.NewPtrListOffsetsRequest()
		request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic}}
		for _, partition := range metadata.Topics[0].Partitions {
			const latest = -1
			request.Topics[0].Partitions = append(request.Topics[0].Partitions,
				kmsg.ListOffsetsRequestTopicPartition{Partition: partition.Partition, CurrentLeaderEpoch: -1, Timestamp: latest})
		}
		ends, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		for _, partition := range ends.Topics[0].Partitions {
			if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
				return err
			}
			messages += int(partition.Offset)
		}
		return nil
	})
	return messages, err
}

// CaughtUp reports whether a group has committed every message of a topic. While the broker cannot say, it has not.
func (k *Kafka) CaughtUp(group, topic string) bool {
	committed := 0
	err := k.withClient(func(ctx context.Context, client *kgo.Client) error {
		request := kmsg.NewPtrOffsetFetchRequest()
		request.Group = group
		response, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		for _, offsets := range response.Topics {
			for _, partition := range offsets.Partitions {
				if offsets.Topic == topic {
					committed += int(max(partition.Offset, 0))
				}
			}
		}
		return kerr.ErrorForCode(response.ErrorCode)
	})
	size, sizeErr := k.Size(topic)
	return err == nil && sizeErr == nil && committed == size
}

// Read visits every message of a topic that nothing is writing to.
func (k *Kafka) Read(topic string, visit func(*kgo.Record) error) error {
	left, err := k.Size(topic)
	if err != nil {
		return err
	}
	return k.withClient(func(ctx context.Context, client *kgo.Client) error {
		for left > 0 {
			fetches := client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return fmt.Errorf("%d messages of %s are unread: %w", left, topic, err)
			}
			for message := range fetches.RecordsAll() {
				if err := visit(message); err != nil {
					return err
				}
				left--
			}
		}
		return nil
	}, kgo.ConsumeTopics(topic))
}
