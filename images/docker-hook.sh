# The HookOS stand-in as a Workflow meets it: with Docker, which the test starts.
# from: hook
# packages: docker.io

mkdir -p /worker /etc/docker
# Nothing that the tests run needs to leave Docker's bridge.
cat >/etc/docker/daemon.json <<END
{"iptables": false, "insecure-registries": ["192.0.2.0/24"]}
END
