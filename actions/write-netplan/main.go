// Command write-netplan writes the network of an image that uses netplan.
package main

import (
	"context"

	"tinknet/internal/action"
	"tinknet/internal/format/netplan"
	"tinknet/internal/writer"
)

func main() {
	action.Action[writer.Settings]{
		Name:    "write-netplan",
		Summary: "writes a machine's network to an image that uses netplan",
		Run: func(ctx context.Context, step *action.Step, s writer.Settings) error {
			return writer.Run(ctx, step, s, writer.Only(netplan.Format()))
		},
	}.Main()
}
