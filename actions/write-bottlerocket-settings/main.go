// Command write-bottlerocket-settings writes Bottlerocket's net.toml,
// user-data.toml and bootconfig.data.
package main

import (
	"context"

	"tinknet/internal/action"
	"tinknet/internal/format/bottlerocket"
	"tinknet/internal/report"
	"tinknet/internal/writer"
)

type settings struct {
	Writer       writer.Settings
	Bottlerocket bottlerocket.Settings
}

func main() {
	action.Action[settings]{
		Name:    "write-bottlerocket-settings",
		Summary: "writes Bottlerocket's net.toml, user-data.toml and bootconfig.data",
		Report:  report.FileName,
		Run: func(ctx context.Context, step *action.Step, s settings) error {
			return writer.Run(ctx, step, s.Writer, writer.Only(bottlerocket.Format(s.Bottlerocket)))
		},
	}.Main()
}
