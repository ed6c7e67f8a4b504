package kafkareceiver

import (
	"errors"

	"github.com/IBM/sarama"
	"go.uber.org/zap"
)

const troubleGone = "Kafka no longer has the group's next message: retention removed it unread, or the topic was made anew. " +
	"The partition goes on from its oldest message"

// findStart gives the offset that the claim reads from, and marks it if the group had no usable one.
// Otherwise a group that starts at the latest offset would skip what comes while it restarts. ok is
// false if the claim must end, which makes sarama start a new session.
func (p *partition[T]) findStart() (start int64, ok bool, err error) {
	asked := p.claim.InitialOffset()
	if asked >= 0 {
		return asked, true, nil
	}
	// A fetch may have moved this on already. The first message then moves the mark back.
	start = p.claim.HighWaterMarkOffset()
	committed, err := p.committed()
	if err != nil {
		return 0, false, err
	}
	lost := committed >= 0
	if lost || asked == sarama.OffsetOldest {
		if start, err = p.client.GetOffset(p.claim.Topic(), p.claim.Partition(), sarama.OffsetOldest); err != nil {
			return 0, false, err
		}
	}
	if lost {
		p.set.Logger.Warn(troubleGone, zap.String("topic", p.claim.Topic()), zap.Int32("partition", p.claim.Partition()),
			zap.Int64("committed", committed), zap.Int64("oldest", start))
	}
	p.moveMark(start)
	// sarama falls back to initial_offset, and the latest would skip all that Kafka still has.
	return start, !lost || asked == sarama.OffsetOldest, nil
}

// committed gives the group's offset for the partition, which is negative if it has none.
func (p *partition[T]) committed() (int64, error) {
	coordinator, err := p.client.Coordinator(p.cfg.GroupID)
	if err != nil {
		return 0, err
	}
	self := map[string][]int32{p.claim.Topic(): {p.claim.Partition()}}
	response, err := coordinator.FetchOffset(sarama.NewOffsetFetchRequest(p.client.Config().Version, p.cfg.GroupID, self))
	if err != nil {
		return 0, err
	}
	switch block := response.GetBlock(p.claim.Topic(), p.claim.Partition()); {
	case block == nil:
		return 0, sarama.ErrIncompleteResponse
	case !errors.Is(block.Err, sarama.ErrNoError):
		return 0, block.Err
	default:
		return block.Offset, nil
	}
}

// moveMark takes two calls, since each of them moves a mark only one way.
func (p *partition[T]) moveMark(offset int64) {
	p.session.MarkOffset(p.claim.Topic(), p.claim.Partition(), offset, "")
	p.session.ResetOffset(p.claim.Topic(), p.claim.Partition(), offset, "")
}
