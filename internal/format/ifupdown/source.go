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

// Files returns the image's main file, and those that it includes at any depth.
func Files(img image.Image) []string {
	files, seen := []string{MainFile}, map[string]bool{MainFile: true}
	for i := 0; i < len(files); i++ { // the list grows
		text, _ := img.Read(files[i])
		for _, pattern := range sourced(files[i], text) {
			for _, name := range img.List(path.Dir(pattern)) {
				file := path.Join(path.Dir(pattern), name)
				if seen[file] || !matches(file)(pattern) {
					continue
				}
				if info := img.Stat(file); info != nil && info.Mode().IsRegular() {
					files, seen[file] = append(files, file), true
				}
			}
		}
	}
	return files
}

// Configured returns a file of the image in which ifupdown configures some link
// other than the loopback, or "".
func Configured(img image.Image) string {
	for _, file := range Files(img) {
		text, _ := img.Read(file)
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 1 && words[0] == "iface" && words[1] != "lo" {
				return file
			}
		}
	}
	return ""
}
