// Package letters is what Kafka adds to dead letters: messages as letters, and a topic to keep them in.
package letters

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"github.com/fresnel/fresnel/internal/deadletter"
	"github.com/fresnel/fresnel/internal/kafka/producer"
)

// noteHeader holds a letter's note, in a dead-letter topic.
const noteHeader = "fresnel.dead_letter"

// Message is the message as it was.
func Message(l *deadletter.Letter) producer.Message {
	m := producer.Message{Topic: l.Topic, Key: l.Key, Value: l.Value}
	for _, h := range l.Headers {
		m.Headers = append(m.Headers, sarama.RecordHeader{Key: []byte(h.Key), Value: h.Value})
	}
	return m
}

// Received makes a letter of a message from a topic. The caller adds the rest of the note.
func Received(m *sarama.ConsumerMessage) deadletter.Letter {
	at := &deadletter.Position{Partition: m.Partition, Offset: m.Offset}
	l := deadletter.Letter{Note: deadletter.Note{Topic: m.Topic, Position: at}, Key: m.Key, Value: m.Value}
	for _, h := range m.Headers {
		l.Headers = append(l.Headers, deadletter.Header{Key: string(h.Key), Value: h.Value})
	}
	return l
}

// Unsent makes a letter of a message that Kafka did not take. The caller adds the rest of the note.
func Unsent(m producer.Message) deadletter.Letter {
	l := deadletter.Letter{Note: deadletter.Note{Topic: m.Topic}, Key: m.Key, Value: m.Value}
	for _, h := range m.Headers {
		l.Headers = append(l.Headers, deadletter.Header{Key: string(h.Key), Value: h.Value})
	}
	return l
}

// Wrap makes a message for a dead-letter topic.
func Wrap(l *deadletter.Letter, topic string) producer.Message {
	m := Message(l)
	note, _ := json.Marshal(l.Note) // it holds only strings, numbers and the present time
	m.Topic, m.Headers = topic, append(m.Headers, sarama.RecordHeader{Key: []byte(noteHeader), Value: note})
	return m
}

// Unwrap reads a message of a dead-letter topic.
func Unwrap(m *sarama.ConsumerMessage) (deadletter.Letter, error) {
	l := Received(m)
	for i, h := range slices.Backward(l.Headers) {
		if h.Key == noteHeader {
			l.Note, l.Headers = deadletter.Note{}, slices.Delete(l.Headers, i, i+1)
			if err := json.Unmarshal(h.Value, &l.Note); err != nil {
				return l, fmt.Errorf("its header %s is damaged: %w", noteHeader, err)
			}
			return l, l.Check()
		}
	}
	return l, fmt.Errorf("it has no header %s, so it is not a dead letter", noteHeader)
}
