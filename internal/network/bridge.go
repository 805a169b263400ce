package network

import "time"

// BridgeOptions are a bridge's parameters. A nil or zero one, STP aside, is left
// to the kernel. Times are whole seconds.
type BridgeOptions struct {
	STP          bool
	Priority     *int
	ForwardDelay *time.Duration
	AgeingTime   *time.Duration
	HelloTime    time.Duration
	MaxAge       time.Duration
	PathCost     map[string]int // by member id
	PortPriority map[string]int // by member id
}
