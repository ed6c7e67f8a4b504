package source

import (
	_ "github.com/apache/spark-connect-go/spark/client/base" // registers the protocol's messages
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

const sparkService = "/spark.connect.SparkConnectService/"

// sparkMessage is one of the protocol's, by reflection, since spark-connect-go keeps their types internal.
// Its own session will not do: that cannot interrupt a job, holds each result whole, and misses a restart.
type sparkMessage struct{ protoreflect.Message }

func newSparkMessage(name string) sparkMessage {
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + name))
	if err != nil {
		panic(err) // every name is a constant
	}
	return sparkMessage{kind.New()}
}

func (m sparkMessage) field(name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.Descriptor().Fields().ByName(name)
}

func (m sparkMessage) get(name protoreflect.Name) protoreflect.Value { return m.Get(m.field(name)) }

// child makes the field if it is not there.
func (m sparkMessage) child(name protoreflect.Name) sparkMessage {
	return sparkMessage{m.Mutable(m.field(name)).Message()}
}

func (m sparkMessage) setText(name protoreflect.Name, text string) {
	m.Set(m.field(name), protoreflect.ValueOfString(text))
}

func (m sparkMessage) setEnum(name, value protoreflect.Name) {
	m.Set(m.field(name), protoreflect.ValueOfEnum(m.field(name).Enum().Values().ByName(value).Number()))
}
