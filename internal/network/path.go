package network

import "fmt"

// RoutePath is where the link's i-th route stands in a layer, such as bonds.bond0.routes[0].
func (l *Link) RoutePath(i int) string { return fmt.Sprintf("%s.routes[%d]", l.Path(), i) }
