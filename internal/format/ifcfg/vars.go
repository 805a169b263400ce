package ifcfg

import (
	"fmt"
	"strings"

	"tinknet/internal/change"
	"tinknet/internal/format"
	"tinknet/internal/image"
)

var doubleQuoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

// vars is the text of a file of shell variables.
type vars struct{ strings.Builder }

// set adds a variable, unless its value prints as nothing. The scripts source
// the file as root, so anything but a plain word is quoted.
func (v *vars) set(key string, value any) {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:/-"
	text := fmt.Sprint(value)
	if strings.Trim(text, plain) != "" {
		text = `"` + doubleQuoted.Replace(text) + `"`
	}
	if text != "" {
		v.WriteString(key + "=" + text + "\n")
	}
}

func (v *vars) setIf(condition bool, key string, value any) {
	if condition {
		v.set(key, value)
	}
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func words[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, " ")
}

// assignment reads a line that gives a variable a one-word value. Any other
// line has no key.
func assignment(line string) (key, value string) {
	key, value, found := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
	if !found || strings.ContainsAny(key, "# \t") {
		return "", ""
	}
	if fields := strings.Fields(value); len(fields) > 0 {
		value = fields[0]
	}
	return key, strings.Trim(value, `"'`)
}

// variables reads a file's assignments.
func variables(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if key, value := assignment(line); key != "" {
			values[key] = value
		}
	}
	return values
}

// linkFiles is an ifcfg file and the lines of its companions.
type linkFiles struct {
	vars
	routes, routes6, rules, rules6 []string
}

// addTo writes the files under a nickname. A companion that the image has and
// we do not is displaced, or it would attach itself to our ifcfg file.
func (f *linkFiles) addTo(set *change.Set, img image.Image, nickname string) {
	set.Files = append(set.Files, file("ifcfg-"+nickname, format.Header+f.String()))
	for _, companion := range []struct {
		prefix string
		lines  []string
	}{{"route-", f.routes}, {"route6-", f.routes6}, {"rule-", f.rules}, {"rule6-", f.rules6}} {
		name := companion.prefix + nickname
		if len(companion.lines) > 0 {
			set.Files = append(set.Files, file(name, format.Header+strings.Join(companion.lines, "\n")+"\n"))
		} else if img.Has(dir + name) {
			set.Displace = append(set.Displace, dir+name)
		}
	}
}

func file(name, content string) change.File {
	return change.File{Path: dir + name, Mode: 0o644, Content: []byte(content), SELinuxType: "net_conf_t"}
}
