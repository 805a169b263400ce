package ifupdown

import (
	"path"
	"strings"

	"tinknet/internal/image"
)

// sourced returns the patterns of the files that an interfaces file includes.
func sourced(file, text string) []string {
	var patterns []string
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "source" && words[0] != "source-directory" {
			continue
		}
		pattern := words[1]
		if !path.IsAbs(pattern) {
			pattern = path.Join(path.Dir(file), pattern)
		}
		if words[0] == "source-directory" {
			pattern = path.Join(pattern, "*")
		}
		patterns = append(patterns, path.Clean(pattern))
	}
	return patterns
}

func matches(file string) func(pattern string) bool {
	return func(pattern string) bool {
		matches, _ := path.Match(pattern, file)
		return matches
	}
}

// Configured returns a file of the image in which ifupdown configures some link
// other than the loopback, or "".
func Configured(img image.Image) string {
	files := []string{mainFile}
	text, _ := img.Read(mainFile)
	for _, pattern := range sourced(mainFile, text) {
		for _, name := range img.List(path.Dir(pattern)) {
			if file := path.Join(path.Dir(pattern), name); matches(file)(pattern) {
				files = append(files, file)
			}
		}
	}
	for _, file := range files {
		text, _ := img.Read(file)
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 1 && words[0] == "iface" && words[1] != "lo" {
				return file
			}
		}
	}
	return ""
}
