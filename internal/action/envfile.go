package action

import (
	"errors"
	"strings"

	"github.com/hashicorp/go-envparse"

	"tinknet/internal/input"
	"tinknet/internal/problem"
)

// readEnvFile reads path, or else the state folder's env file if there is one.
func readEnvFile(path string, state State) (map[string]string, error) {
	if path == "" {
		var found bool
		if path, found = state.Find("env"); !found {
			return nil, nil
		}
	}
	text, err := input.File("ENV_FILE", path, input.TextLimit)
	if err != nil {
		return nil, err
	}
	values, err := envparse.Parse(strings.NewReader(text.Content))
	if failure, ok := errors.AsType[*envparse.ParseError](err); ok {
		return nil, problem.List{{
			Source: path, Line: failure.Line,
			Message: failure.Err.Error() + "; write one KEY=value a line, of at most 64 KiB",
		}}.Err()
	}
	return values, err
}
