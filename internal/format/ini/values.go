package ini

import "strings"

// Words returns the space-separated values of some keys of a section.
func Words(text, section string, keys ...string) []string {
	var words []string
	for _, key := range keys {
		words = append(words, strings.Fields(strings.Join(values(text, section, key), " "))...)
	}
	return words
}

// values returns every value that text gives a key in a section, in order.
func values(text, section, key string) []string {
	var all []string
	inside := false
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			inside = line == "["+section+"]"
		} else if name, value, found := strings.Cut(line, "="); inside && found && strings.TrimSpace(name) == key {
			all = append(all, strings.TrimSpace(value))
		}
	}
	return all
}
