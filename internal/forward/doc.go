// Package forward holds the parts of the Fluent Forward protocol that senders and receivers
// share: the handshake, the time format, and the translation of JSON into msgpack.
package forward
