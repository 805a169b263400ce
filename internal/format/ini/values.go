package ini

import "strings"

// Values returns every value that text gives a key in a section, in order.
func Values(text, section, key string) []string {
	var values []string
	inside := false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			inside = line == "["+section+"]"
		} else if name, value, found := strings.Cut(line, "="); inside && found && strings.TrimSpace(name) == key {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}
