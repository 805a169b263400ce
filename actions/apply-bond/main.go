// Command apply-bond brings a machine's bond up in the hook environment.
package main

import (
	"tinknet/internal/action"
	"tinknet/internal/live"
)

func main() {
	action.Action[live.Settings]{
		Name:    "apply-bond",
		Summary: "brings the bond up in the hook environment, to prove it before the reboot or to keep it",
		Report:  live.VerdictFile,
		Run:     live.Run,
	}.Main()
}
