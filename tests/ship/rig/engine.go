//go:build lab

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tinknet/tests/lab"
)

// RegistryPort is where ServeRegistry listens, on every address of its namespace.
const RegistryPort = "5000"

// Registry is the registry as an engine in the same namespace sees it.
const Registry = "127.0.0.1:" + RegistryPort

// ServeRegistry runs an empty image registry.
func (n Namespace) ServeRegistry(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	config := Write(t, dir, "config.yml", fmt.Sprintf(
		"version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: ':%s'}\n", dir, RegistryPort))
	n.Serve(t, "the registry", nil, Unpack(t, "docker-registry")+"/usr/bin/docker-registry", "serve", config)
	lab.Eventually(t, func() error {
		_, err := Try(n.Command(nil, "curl", "-fsS", "http://"+Registry+"/v2/"))
		return err
	})
}

// An Engine is a Docker daemon of the test's own.
type Engine struct {
	namespace Namespace
	env       []string
}

// NewEngine starts Debian's Docker, with no image.
func (n Namespace) NewEngine(t *testing.T) Engine {
	t.Helper()
	programs := Unpack(t, "docker.io", "containerd", "runc")
	// A socket's path is short, and t.TempDir's holds the test's name.
	dir, err := os.MkdirTemp("", "engine")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	e := Engine{namespace: n, env: []string{
		fmt.Sprintf("PATH=%s/usr/bin:%[1]s/usr/sbin:%s", programs, os.Getenv("PATH")),
		"DOCKER_HOST=unix://" + dir + "/socket", "DOCKER_CONFIG=" + dir + "/client",
	}}
	config := Write(t, dir, "daemon.json", fmt.Sprintf(`{"hosts": ["unix://%s/socket"], "data-root": "%[1]s/data",
		"deprecated-key-path": "%[1]s/key.json", "iptables": false}`, dir))
	// containerd's files in /run and /opt cannot be moved by a setting of Docker's.
	const script = `mount -t tmpfs run /run; mount -t tmpfs opt /opt; exec dockerd --config-file "$0"`
	n.Serve(t, "dockerd", e.env, "sh", "-ec", script, config)
	lab.Eventually(t, func() error {
		_, err := Try(e.Command("docker", "version"))
		return err
	})
	return e
}

// Command prepares a program whose docker is this engine's.
func (e Engine) Command(args ...string) *exec.Cmd { return e.namespace.Command(e.env, args...) }

// Docker runs a docker command that must succeed.
func (e Engine) Docker(t *testing.T, args ...string) string {
	t.Helper()
	return Run(t, e.Command(append([]string{"docker"}, args...)...))
}

// Make runs the repository's Makefile, with the image from ImportBuilder as the builder.
func (e Engine) Make(t *testing.T, args ...string) {
	t.Helper()
	Run(t, e.Command(append([]string{"make", "-C", lab.Path(t, "."), "BUILDER=" + builder}, args...)...))
}

// Import makes an image of what tar packs with these arguments, and these Dockerfile instructions.
func (e Engine) Import(t *testing.T, name string, tarArgs []string, instructions ...string) {
	t.Helper()
	archive := filepath.Join(t.TempDir(), "image.tar")
	lab.Host(t, "tar", append([]string{"--create", "--file", archive}, tarArgs...)...)
	e.Docker(t, "import", "--change", strings.Join(instructions, "\n"), archive, name)
	Must(t, os.Remove(archive))
}

// Busybox gives a folder whose bin holds a shell and the usual tools, all static.
func Busybox(t *testing.T) string {
	t.Helper()
	busybox := Unpack(t, "busybox-static") + "/bin/busybox"
	dir := t.TempDir()
	Must(t, os.Mkdir(dir+"/bin", 0o755))
	lab.Host(t, "cp", busybox, dir+"/bin")
	for tool := range strings.FieldsSeq(lab.Host(t, busybox, "--list")) {
		if tool != "busybox" {
			Must(t, os.Symlink("busybox", filepath.Join(dir, "bin", tool)))
		}
	}
	return dir
}
