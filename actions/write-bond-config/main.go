// Command write-bond-config writes a machine's network for whichever stack its
// image uses.
package main

import (
	"context"

	"tinknet/internal/action"
	"tinknet/internal/report"
	"tinknet/internal/stack"
	"tinknet/internal/writer"
)

type settings struct {
	Writer writer.Settings
	Stack  stack.Settings
}

func main() { writeBondConfig().Main() }

func writeBondConfig() action.Action[settings] {
	return action.Action[settings]{
		Name:    "write-bond-config",
		Summary: "finds which network stack an image uses, and writes the machine's network for it",
		Report:  report.FileName,
		Run: func(ctx context.Context, step *action.Step, s settings) error {
			return writer.Run(ctx, step, s.Writer, writer.Choice{Kinds: s.Stack.Kinds(), Pick: s.Stack.Pick})
		},
	}
}
