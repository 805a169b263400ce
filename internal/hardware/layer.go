package hardware

import (
	"regexp"
	"strings"

	"tinknet/internal/input"
	"tinknet/internal/tree"
)

// Annotation holds a machine's own network layer.
const Annotation = "tinknet/network-config"

var networkKey = regexp.MustCompile(`(?m)^\x{FEFF}?network\s*:|^\s*\{[^\n]*"network"\s*:`)

// embeddedLayer takes a field that holds nothing but a network.
func (r *reader) embeddedLayer(field *tree.Node) {
	if strings.Contains(field.String(), "{{") {
		r.problems.Add(field.At.Refuse("holds a {{ template }}, which tinknet does not render; write the values out"))
		return
	}
	layer, err := embedded(field)
	r.problems.Add(err)
	if layer != nil {
		r.layers = append(r.layers, layer)
	}
}

// vendorLayer takes the network key of vendor data, which may as well be a
// script or any other text.
func (r *reader) vendorLayer(field *tree.Node) {
	data, err := embedded(field)
	if err != nil && networkKey.MatchString(field.Text) {
		r.problems.Add(err)
	}
	layer := data.Field("network")
	// "config: disabled" speaks to cloud-init, not of a network.
	if layer != nil && !strings.EqualFold(layer.Field("config").String(), "disabled") {
		r.layers = append(r.layers, layer)
	}
}

// embedded parses the document that a field holds as text.
func embedded(field *tree.Node) (*tree.Node, error) {
	if !field.Is(tree.Scalar) {
		return field.Field(), nil
	}
	text, err := input.Setting(field.At.Source+" "+field.At.Path(), field.Text)
	if err != nil {
		return nil, err
	}
	return tree.Parse(text)
}

func (r *reader) chooseLayer() {
	switch len(r.layers) {
	case 0:
	case 1:
		r.Layer = r.layers[0]
	default:
		r.problems.Addf("", "the machine has a network of its own in two places, %s and %s; keep one", r.layers[0].At.Source, r.layers[1].At.Source)
	}
}
