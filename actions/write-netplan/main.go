// Command write-netplan writes the network of an image that uses netplan.
package main

import (
	"context"

	"tinknet/internal/action"
	"tinknet/internal/format/netplan"
	"tinknet/internal/report"
	"tinknet/internal/writer"
)

func main() {
	action.Action[writer.Settings]{
		Name:    "write-netplan",
		Summary: "writes a machine's network to an image that uses netplan",
		Report:  report.FileName,
		Run: func(ctx context.Context, step *action.Step, s writer.Settings) error {
			return writer.Run(ctx, step, s, writer.Only(netplan.Format()))
		},
	}.Main()
}
