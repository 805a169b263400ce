package tree

import (
	"regexp"
	"strconv"
	"strings"
)

// YAML writes a map in block style. Every scalar is one line, quoted wherever
// some reader could take it for anything but its text.
func (n *Node) YAML() string {
	var text strings.Builder
	n.writeEntries(&text, "", "")
	return text.String()
}

func (n *Node) writeEntries(text *strings.Builder, first, indent string) {
	for key, value := range n.All() {
		text.WriteString(first + scalar(key) + ":")
		value.writeValue(text, indent+"  ")
		first = indent
	}
}

func (n *Node) writeValue(text *strings.Builder, indent string) {
	switch {
	case n.Kind == Scalar:
		text.WriteString(" " + scalar(n.Text) + "\n")
	case n.Len()+len(n.Items) == 0:
		text.WriteString(" " + map[Kind]string{Null: "null", List: "[]", Map: "{}"}[n.Kind] + "\n")
	case n.Kind == Map:
		text.WriteString("\n")
		n.writeEntries(text, indent, indent)
	default:
		text.WriteString("\n")
		for _, item := range n.Items {
			if item.Len() > 0 {
				item.writeEntries(text, indent+"- ", indent+"  ")
			} else {
				text.WriteString(indent + "-")
				item.writeValue(text, indent+"  ")
			}
		}
	}
}

// plain matches text that no YAML version reads as a date or as a number in base
// 60, as it would a MAC of digits.
var plain = regexp.MustCompile(`^([A-Za-z][\w.+-]*|\d[\w./+]*)$`)

func scalar(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text) // YAML's double quotes take all of Go's escapes
}
