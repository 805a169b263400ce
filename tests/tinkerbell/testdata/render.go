// This file is compiled together with the monorepo's own template code, which is internal to its
// controller. It reads {"template": ..., "data": ...} and prints the tasks.
package main

import (
	"encoding/json"
	"log"
	"os"
)

func main() {
	var input struct {
		Template string
		Data     map[string]any
	}
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	workflow, err := renderTemplateHardware("template", input.Template, input.Data)
	if err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(workflow.Tasks); err != nil {
		log.Fatal(err)
	}
}
