package producer

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/IBM/sarama"
)

// A run is messages with no key that share a partition. One message at a time would spread as well,
// but compress far worse.
const (
	runMessages = 200
	runBytes    = 128 << 10
)

// spreader numbers the runs, which take the partitions in turn.
type spreader struct{ last atomic.Uint32 }

// firstRun keeps short-lived processes from all starting at one partition.
var firstRun = rand.Uint32()

// runs gives a function that tells each of a call's messages its run.
func (s *spreader) runs() func(size int) uint32 {
	var run uint32
	messages, bytes := runMessages, 0
	return func(size int) uint32 {
		if messages >= runMessages || bytes >= runBytes {
			run, messages, bytes = firstRun+s.last.Add(1), 0, 0
		}
		messages, bytes = messages+1, bytes+size
		return run
	}
}

type partitioner struct{ hash sarama.Partitioner }

func (p partitioner) Partition(message *sarama.ProducerMessage, partitions int32) (int32, error) {
	if message.Key != nil {
		return p.hash.Partition(message, partitions)
	}
	return int32(message.Metadata.(*ticket).run % uint32(partitions)), nil
}

func (partitioner) RequiresConsistency() bool { return true }

// MessageRequiresConsistency lets a message with no key avoid partitions that have no leader.
func (partitioner) MessageRequiresConsistency(message *sarama.ProducerMessage) bool {
	return message.Key != nil
}
