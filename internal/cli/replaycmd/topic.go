package replaycmd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/IBM/sarama"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/kafka"
	"github.com/fresnel/fresnel/internal/kafka/letters"
	"github.com/fresnel/fresnel/internal/kafka/producer"
)

// group's offsets say which letters of a topic have been dealt with.
const group = "fresnel-replay"

// mostAtOnce bounds the bytes of letters that are sent together.
const mostAtOnce = 16 << 20

// lull is how long a partition is silent before it is searched for transaction markers.
const lull = 500 * time.Millisecond

// A stretch is the letters that one partition held when the replay began.
type stretch struct {
	partition int32
	next, end int64
}

// topic replays a dead-letter topic. A letter that is left goes to the topic's end, so that it
// holds up no other and the next replay finds it.
func (r *replay) topic(ctx context.Context, name string) error {
	if r.cluster == nil {
		return fmt.Errorf("--from-topic: %w", errNoCluster)
	}
	client, err := r.cluster.NewClient(func(conf *sarama.Config) {
		conf.Consumer.Return.Errors = true
		// Letters are often the largest messages, and may expand a thousandfold. A broker sends one batch even if it is larger.
		conf.ChannelBufferSize, conf.Consumer.Fetch.Default = 0, 4<<10
	})
	if err != nil {
		return err
	}
	defer client.Close()
	source := &letterTopic{replay: r, name: name, client: client}
	if source.admin, err = sarama.NewClusterAdminFromClient(client); err != nil {
		return err
	}
	if source.consumer, err = sarama.NewConsumerFromClient(client); err != nil {
		return err
	}
	stretches, err := source.stretches()
	if errors.Is(err, sarama.ErrUnknownTopicOrPartition) && r.fromTopic == "" {
		return nil // the config's topic is made by its first letter
	}
	for i := 0; err == nil && i < len(stretches); i++ {
		err = source.read(ctx, stretches[i])
	}
	if err != nil {
		return fmt.Errorf("topic %s: %w", name, err)
	}
	return nil
}

type letterTopic struct {
	*replay
	name     string
	client   sarama.Client
	admin    sarama.ClusterAdmin
	consumer sarama.Consumer
}

func (t *letterTopic) stretches() (all []stretch, err error) {
	partitions, err := t.client.Partitions(t.name)
	if err != nil {
		return nil, err
	}
	committed, err := t.admin.ListConsumerGroupOffsets(group, map[string][]int32{t.name: partitions})
	if errors.Is(err, sarama.ErrGroupIDNotFound) { // some brokers' answer before the first replay
		committed, err = new(sarama.OffsetFetchResponse), nil
	}
	if err != nil {
		return nil, err
	}
	for _, partition := range partitions {
		first, err1 := t.client.GetOffset(t.name, partition, sarama.OffsetOldest)
		end, err2 := t.client.GetOffset(t.name, partition, sarama.OffsetNewest)
		if err := errors.Join(err1, err2); err != nil {
			return nil, err
		}
		// An offset past the end is from an earlier topic of that name.
		if done := committed.GetBlock(t.name, partition); done != nil && done.Offset <= end {
			first = max(first, done.Offset)
		}
		if first < end {
			all = append(all, stretch{partition, first, end})
		}
	}
	return all, nil
}

func (t *letterTopic) read(ctx context.Context, s stretch) error {
	from, err := t.consumer.ConsumePartition(t.name, s.partition, s.next)
	if err != nil {
		return err
	}
	defer from.Close()
	var batch []deadletter.Letter
	var silence time.Duration
	for size := 0; s.next < s.end; {
		select {
		case err := <-from.Errors():
			return err
		case <-time.After(lull):
			s.next = t.pastMarkers(s)
			if silence += lull; silence >= t.timeout && s.next < s.end {
				return fmt.Errorf("partition %d gave no message at offset %d within --timeout", s.partition, s.next)
			}
		case message, open := <-from.Messages():
			if !open {
				return <-from.Errors() // sarama says why before it closes both
			}
			if letter, err := letters.Unwrap(message); err == nil {
				batch, size = append(batch, letter), size+sizeOf(message)
			} else {
				// It is not copied to the end: the topic may be one of data, named by mistake.
				t.leave(fmt.Sprintf("topic %s, partition %d, offset %d", t.name, s.partition, message.Offset), err)
			}
			s.next, silence = message.Offset+1, 0
		}
		if size >= mostAtOnce || s.next >= s.end {
			if err := t.settle(ctx, batch, s); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	return nil
}

// sizeOf is about what a letter takes in memory, on its way to the producer too.
func sizeOf(m *sarama.ConsumerMessage) int {
	size := 1000 + len(m.Key) + len(m.Value)
	for _, h := range m.Headers {
		size += 100 + len(h.Key) + len(h.Value)
	}
	return size
}

// pastMarkers gives the offset after the transaction markers at s.next. They take offsets and give no
// message, and a mirrored topic may end in one.
func (t *letterTopic) pastMarkers(s stretch) int64 {
	batches, _ := kafka.Peek(t.client, t.name, s.partition, s.next) // the consumer reports failures
	for _, b := range batches {
		if b.RecordBatch == nil || !b.RecordBatch.Control {
			break
		}
		s.next = b.RecordBatch.LastOffset() + 1
	}
	return s.next
}

// settle delivers the letters before s.next, and then moves the group's offset there.
func (t *letterTopic) settle(ctx context.Context, batch []deadletter.Letter, s stretch) error {
	kept, err := t.deliver(ctx, "topic "+t.name, batch)
	if err != nil || t.list || t.keep {
		return err
	}
	again := make([]producer.Message, len(kept))
	for i := range kept {
		again[i] = letters.Wrap(&kept[i], t.name)
	}
	ctx, cancel := context.WithTimeout(ctx, t.timeout)
	defer cancel()
	for _, err := range t.producer.Send(ctx, again) {
		if err != nil {
			return err
		}
	}
	response, err := t.admin.AlterConsumerGroupOffsets(group,
		map[string]map[int32]sarama.OffsetAndMetadata{t.name: {s.partition: {Offset: s.next, LeaderEpoch: -1}}}, nil)
	if err == nil && !errors.Is(response.Errors[t.name][s.partition], sarama.ErrNoError) {
		err = response.Errors[t.name][s.partition]
	}
	return err
}
