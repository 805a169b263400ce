package ifcfg

import (
	"fmt"
	"regexp"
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

// Variables reads the assignments of an ifcfg file.
func Variables(text string) map[string]string {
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

// A folder is our changes to network-scripts, and the names that the image has there.
type folder struct {
	change.Set
	existing map[string]bool
}

func openFolder(img image.Image) *folder {
	f := &folder{existing: map[string]bool{}}
	for _, name := range img.List(dir) {
		f.existing[name] = true
	}
	return f
}

// add writes a link's files under a nickname. A companion that the image has and
// we do not is displaced, or it would attach itself to our link: the scripts
// look for one under the device's name too.
func (f *folder) add(link *linkFiles, nickname, device string) {
	f.Files = append(f.Files, file("ifcfg-"+nickname, format.Header+link.String()))
	for _, companion := range []struct {
		prefix string
		lines  []string
	}{{"route-", link.routes}, {"route6-", link.routes6}, {"rule-", link.rules}, {"rule6-", link.rules6}} {
		if name := companion.prefix + nickname; len(companion.lines) > 0 {
			f.Files = append(f.Files, file(name, format.Header+strings.Join(companion.lines, "\n")+"\n"))
		} else {
			f.displace(name)
		}
		if device != nickname {
			f.displace(companion.prefix + device)
		}
	}
}

func (f *folder) displace(name string) {
	if f.existing[name] {
		f.Displace = append(f.Displace, dir+name)
	}
}

var backupEnding = regexp.MustCompile(`(~|\.(bak|old|orig|rpmnew|rpmorig|rpmsave))$`)

// isBackup reports whether the readers pass over the ifcfg file of a nickname.
func isBackup(nickname string) bool { return backupEnding.MatchString(nickname) }

func file(name, content string) change.File {
	return change.File{Path: dir + name, Mode: 0o644, Content: []byte(content), SELinuxType: "net_conf_t"}
}
