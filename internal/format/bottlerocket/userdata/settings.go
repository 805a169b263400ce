package userdata

import (
	"errors"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tinknet/internal/format/bottlerocket/bootconfig"
	"tinknet/internal/problem"
)

// label is Kubernetes' pattern for a label's name or value.
const label = `[[:alnum:]]([[:alnum:]._-]{0,61}[[:alnum:]])?`

// settingsShape compiles its patterns once, and only where it is needed.
var settingsShape = sync.OnceValue(metalSettings)

// metalSettings follows the settings model of Bottlerocket's metal variants.
func metalSettings() shape {
	name := keyMatching("up to 76 letters, digits and dashes", `[[:alnum:]-]{1,76}`)
	url, host, base64 := urlShape(), hostShape(), base64Shape()
	return record(alsoKnown(fields{
		"boot": record(fields{
			"reboot-to-reconcile": truth,
			kernelParameters:      bootParameters(bootconfig.Kernel),
			initParameters:        bootParameters(bootconfig.Init),
		}, bootTables()),
		"bootstrap-containers": named(name, record(fields{
			"source": url, "mode": oneOf("off", "once", "always"), "essential": truth, "user-data": base64,
		}, nil)),
		"container-registry": registryShape(),
		"dns":                record(fields{"name-servers": list(ipShape()), "search-list": list(host)}, nil),
		"host-containers": named(name, record(fields{
			"source": url, "enabled": truth, "superpowered": truth, "user-data": base64,
		}, nil)),
		"kernel": record(fields{
			"lockdown": oneOf("none", "integrity", "confidentiality"),
			"modules":  named(keyMatching("up to 56 letters, digits, - and _", `[\w-]{1,56}`), record(fields{"allowed": truth, "autoload": truth}, nil)),
			"sysctl":   dotted(checkSysctl, text("the sysctl's value", anyText)),
		}, nil),
		"kubernetes": kubernetesShape(),
		"motd":       text("the message", anyText),
		"network": record(fields{
			"hostname": host, "hosts": list(hostsEntry), "https-proxy": url, "no-proxy": list(lineShape()),
		}, nil),
		"ntp": record(fields{"time-servers": list(text("a host name, an IPv4 address or a URL", location)), "options": list(lineShape())}, nil),
		"pki": named(name, record(fields{"data": text("PEM certificates in base64", certificates), "trusted": truth}, nil)),
	}, "aws bootstrap-commands container-runtime metrics oci-defaults oci-hooks updates"), nil)
}

func urlShape() shape    { return text("a URL or a host name", location) }
func ipShape() shape     { return text("one IP address", ipAddress) }
func lineShape() shape   { return text("one line of text", oneLine) }
func base64Shape() shape { return text("base64, with its padding", encoded) }
func hostShape() shape {
	return text("a host name: labels of up to 63 letters, digits and dashes, joined by dots", hostname)
}

// alsoKnown adds the settings that exist but whose values tinknet does not check.
func alsoKnown(known fields, names string) fields {
	for name := range strings.FieldsSeq(names) {
		known[name] = unchecked
	}
	return known
}

func kubernetesShape() shape {
	key := keyMatching("an optional prefix and /, then up to 63 letters, digits, dots, - and _", `([[:alnum:].-]{1,253}/)?`+label)
	reserved := named(keyMatching("cpu, memory or ephemeral-storage", "cpu|memory|ephemeral-storage"), quantity())
	known := fields{
		"api-server":          urlShape(),
		"cluster-certificate": base64Shape(),
		"hostname-override":   hostShape(),
		"kube-reserved":       reserved,
		"system-reserved":     reserved,
		"log-level":           whole(0, math.MaxUint8),
		"max-pods":            whole(0, math.MaxUint32),
		"pod-pids-limit":      whole(math.MinInt64, math.MaxInt64),
		"node-ip":             ipShape(),
		"node-labels":         dotted(key, matching("empty, or up to 63 letters, digits, dots, - and _ between letters or digits", "|"+label)),
		"node-taints":         dotted(key, taints),
	}
	for name := range strings.FieldsSeq("cpu-cfs-quota-enforced seccomp-default server-tls-bootstrap standalone-mode") {
		known[name] = truth
	}
	for name := range strings.FieldsSeq("container-log-max-files event-burst event-qps kube-api-burst kube-api-qps registry-burst registry-qps") {
		known[name] = whole(math.MinInt32, math.MaxInt32)
	}
	return record(alsoKnown(known, `allowed-unsafe-sysctls authentication-mode bootstrap-token cloud-provider cluster-dns-ip
		cluster-domain cluster-name container-log-max-size cpu-manager-policy cpu-manager-policy-options
		cpu-manager-reconcile-period credential-providers eviction-hard eviction-max-pod-grace-period eviction-soft
		eviction-soft-grace-period hostname-override-source image-gc-high-threshold-percent image-gc-low-threshold-percent
		memory-manager-policy memory-manager-reserved-memory pod-infra-container-image provider-id reserved-cpus
		server-certificate server-key shutdown-grace-period shutdown-grace-period-for-critical-pods static-pods
		topology-manager-policy topology-manager-scope`), nil)
}

var taintValue = regexp.MustCompile("^(" + label + ")?$")

// taints also checks the effect, which Bottlerocket leaves for kubelet to stop at.
func taints(at place, value any) any {
	all := list(text("value:NoSchedule, value:PreferNoSchedule or value:NoExecute, where the value may be empty", func(typed string) (string, bool) {
		value, effect, _ := strings.Cut(strings.TrimSpace(typed), ":")
		effect, err := problem.Choose(effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
		return value + ":" + effect, err == nil && taintValue.MatchString(value)
	}))(at, value).([]any)
	if len(all) == 0 {
		at.refuse("must list at least one taint; remove the key for none")
	}
	return all
}

var sysctlPattern = regexp.MustCompile(`^[\w-][\w./-]{0,127}$`)

func checkSysctl(key string) error {
	if !sysctlPattern.MatchString(key) || strings.Contains(key, "..") {
		return errors.New("the name must be up to 128 letters, digits, - and _, joined by single dots or slashes")
	}
	return nil
}

func hostsEntry(at place, value any) any {
	pair, _ := value.([]any)
	if len(pair) != 2 {
		at.refuse(`must be an address and its names, as in hosts = [["192.0.2.1", ["registry"]]]`)
		return value
	}
	return []any{ipShape()(at.index(0), pair[0]), list(hostShape())(at.index(1), pair[1])}
}

func bootParameters(root string) shape {
	return dotted(func(key string) error { return bootconfig.CheckKey(root + "." + key) }, list(func(at place, value any) any {
		typed := text("the parameter's value", anyText)(at, value).(string)
		if err := bootconfig.CheckValue(typed); err != nil {
			at.refuse("%v", err)
		}
		return typed
	}))
}

func registryShape() shape {
	line := lineShape()
	mirrors := list(forRegistry(record(fields{registryKey: line, "endpoint": list(urlShape())}, nil)))
	return record(fields{
		"mirrors": func(at place, value any) any { return mirrors(at, mirrorList(value)) },
		"credentials": list(forRegistry(record(fields{
			registryKey: line, "username": line, "password": line, "auth": base64Shape(), "identitytoken": line,
		}, nil))),
	}, map[string]string{"creds": "credentials"})
}

// mirrorList restates the older form of mirrors, a table of endpoints by registry.
func mirrorList(value any) any {
	byRegistry, ok := value.(table)
	if !ok || byRegistry[registryKey] != nil && byRegistry["endpoint"] != nil {
		return value
	}
	entries := []any{}
	for _, registry := range slices.Sorted(maps.Keys(byRegistry)) {
		entries = append(entries, table{registryKey: registry, "endpoint": byRegistry[registry]})
	}
	return entries
}

func forRegistry(entry shape) shape {
	return func(at place, value any) any {
		checked := entry(at, value)
		if _, isTable := value.(table); isTable && registryOf(checked) == "" {
			at.refuse(`names no registry; add registry = "..."`)
		}
		return checked
	}
}
