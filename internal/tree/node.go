// Package tree holds YAML and JSON documents as values that remember where they
// were written, so that a mistake can be reported with its line and path.
package tree

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"tinknet/internal/problem"
)

// A Kind is the shape of a node.
type Kind int

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "a map"}[k]
}

// A Node is a value in a document. Reading from a nil node gives nothing, so
// look-ups chain. A scalar stays text until its use gives it a type: YAML's own
// guess would turn an all-digit MAC into a number.
type Node struct {
	Kind  Kind
	Text  string
	Items []*Node
	At    *Place

	keys   []string
	values map[string]*Node
}

// A Place is where a value was written: a setting, or a line of a document.
type Place struct {
	Source string
	Line   int

	parent *Place
	key    string
	index  int
}

// Path returns the keys that lead to the place, such as bonds.bond0.routes[1].
func (p *Place) Path() string {
	switch {
	case p.parent == nil:
		return ""
	case p.key == "":
		return p.parent.Path() + "[" + strconv.Itoa(p.index) + "]"
	}
	return strings.TrimPrefix(p.parent.Path()+"."+p.key, ".")
}

// Problemf describes a mistake at the place.
func (p *Place) Problemf(format string, args ...any) problem.Problem {
	return problem.Problem{Source: p.Source, Line: p.Line, Path: p.Path(), Message: fmt.Sprintf(format, args...)}
}

// Refuse is Problemf as an error.
func (p *Place) Refuse(format string, args ...any) error {
	return problem.List{p.Problemf(format, args...)}.Err()
}

// Setting returns the place of a setting's value.
func Setting(name string) *Place { return &Place{Source: name} }

// Value makes a scalar that stems from the place.
func (p *Place) Value(value any) *Node { return &Node{Kind: Scalar, Text: fmt.Sprint(value), At: p} }

// List makes a list that stems from the place.
func (p *Place) List(items ...*Node) *Node { return &Node{Kind: List, Items: items, At: p} }

// Map makes an empty map that stems from the place.
func (p *Place) Map() *Node { return &Node{Kind: Map, At: p} }

// Is reports whether n has a shape. A nil node is Null.
func (n *Node) Is(kind Kind) bool { return n == nil && kind == Null || n != nil && n.Kind == kind }

// String returns a scalar's text without surrounding space, and else "".
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(n.Text)
}

// Elements returns a list's items. A lone scalar counts as a list of one.
func (n *Node) Elements() []*Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == Scalar:
		return []*Node{n}
	}
	return n.Items
}

// Get follows keys down through maps.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		if n == nil {
			break
		}
		n = n.values[key]
	}
	return n
}

// Field is Get for keys in any spelling: allowPXE, allow_pxe and Allow-Pxe are one.
// A null counts as absent.
func (n *Node) Field(keys ...string) *Node {
	for _, key := range keys {
		n = n.field(key)
	}
	if n.Is(Null) {
		return nil
	}
	return n
}

var joined = strings.NewReplacer("_", "", "-", "")

func (n *Node) field(want string) *Node {
	if exact := n.Get(want); exact != nil {
		return exact
	}
	for key, value := range n.All() {
		if strings.EqualFold(joined.Replace(key), joined.Replace(want)) {
			return value
		}
	}
	return nil
}

// All yields a map's entries in order.
func (n *Node) All() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		if n == nil {
			return
		}
		for _, key := range n.keys {
			if !yield(key, n.values[key]) {
				return
			}
		}
	}
}

// Len counts a map's entries.
func (n *Node) Len() int {
	if n == nil {
		return 0
	}
	return len(n.keys)
}

// Set adds an entry to a map, or replaces one in place, and returns the map.
func (n *Node) Set(key string, value *Node) *Node {
	if n.values == nil {
		n.values = map[string]*Node{}
	}
	if _, present := n.values[key]; !present {
		n.keys = append(n.keys, key)
	}
	n.values[key] = value
	return n
}

// Filter returns a copy of a map with the entries that keep accepts.
func (n *Node) Filter(keep func(key string, value *Node) bool) *Node {
	kept := n.At.Map()
	for key, value := range n.All() {
		if keep(key, value) {
			kept.Set(key, value)
		}
	}
	return kept
}

// Walk visits n and everything below it, each with its path from n.
func (n *Node) Walk(path string, visit func(path string, n *Node)) {
	visit(path, n)
	for i, item := range n.Items {
		item.Walk(path+"["+strconv.Itoa(i)+"]", visit)
	}
	for key, value := range n.All() {
		value.Walk(strings.TrimPrefix(path+"."+key, "."), visit)
	}
}
