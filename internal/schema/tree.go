package schema

import "strings"

// Node is a tree of keys, to be walked beside a record's maps. A nil Node has no children.
type Node[T any] struct {
	Value T
	key   string
	// only is the child of a node that has just one, as most have on a deep path.
	only     *Node[T]
	children map[string]*Node[T]
	// shortcuts has the first child of each guess. Every key of every record is looked up, and most
	// are found here for a fraction of a hash's cost.
	shortcuts *[guesses]*Node[T]
}

const guesses = 64

func guess(key string) int {
	if key == "" {
		return 0
	}
	return (len(key) + 3*int(key[0]) + 5*int(key[len(key)-1])) % guesses
}

// Child gives the node under a key, or nil.
func (n *Node[T]) Child(key string) *Node[T] {
	if n == nil {
		return nil
	}
	if n.children == nil {
		if n.only != nil && n.only.key == key {
			return n.only
		}
		return nil
	}
	if first := n.shortcuts[guess(key)]; first == nil || first.key == key {
		return first
	}
	return n.children[key]
}

// Children counts the keys under a node.
func (n *Node[T]) Children() int {
	switch {
	case n == nil:
		return 0
	case n.only != nil:
		return 1
	}
	return len(n.children)
}

// Make gives the node that keys lead to, and adds what is missing on the way.
func (n *Node[T]) Make(keys ...string) *Node[T] {
	for _, key := range keys {
		if n.Child(key) == nil {
			n.adopt(&Node[T]{key: strings.Clone(key)}) // a key may be a view of a whole frame
		}
		n = n.Child(key)
	}
	return n
}

func (n *Node[T]) adopt(child *Node[T]) {
	if n.children == nil {
		first := n.only
		if first == nil {
			n.only = child
			return
		}
		n.only, n.children, n.shortcuts = nil, map[string]*Node[T]{}, new([guesses]*Node[T])
		n.adopt(first)
	}
	n.children[child.key] = child
	if shortcut := &n.shortcuts[guess(child.key)]; *shortcut == nil {
		*shortcut = child
	}
}
