package schema

import "strings"

// Node is a tree of keys, to be walked beside a record's maps. A nil Node has no children.
type Node[T any] struct {
	Value    T
	children map[string]*Node[T]
}

// Child gives the node under a key, or nil.
func (n *Node[T]) Child(key string) *Node[T] {
	if n == nil {
		return nil
	}
	return n.children[key]
}

// Children counts the keys under a node.
func (n *Node[T]) Children() int {
	if n == nil {
		return 0
	}
	return len(n.children)
}

// Make gives the node that keys lead to, and adds what is missing on the way.
func (n *Node[T]) Make(keys ...string) *Node[T] {
	for _, key := range keys {
		if n.children[key] == nil {
			if n.children == nil {
				n.children = map[string]*Node[T]{}
			}
			n.children[strings.Clone(key)] = new(Node[T]) // a key may be a view of a whole frame
		}
		n = n.children[key]
	}
	return n
}
