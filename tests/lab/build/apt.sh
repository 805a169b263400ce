# Shared by the scripts in this folder. Each runs in a mount namespace of its own, with the folder
# that it must fill as its working directory.
set -eu
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

# How this machine reaches its mirror: proxies and clock tolerance.
apt_transport() {
	apt-config dump --no-empty Acquire::http Acquire::https Acquire::Check-Valid-Until Acquire::Check-Date
}

# apt_for ROOT TOOL ARG... runs this machine's apt tool on ROOT's sources and state, so that ROOT
# needs no name resolution of its own.
apt_for() {
	{
		echo "Dir \"$1\"; Dir::State::status \"$1/var/lib/dpkg/status\";"
		echo 'APT::Sandbox::User "root"; Acquire::Languages "none"; Acquire::Retries "3";'
		apt_transport
	} >"$TMPDIR/apt.conf"
	shift
	APT_CONFIG=$TMPDIR/apt.conf "$@"
}
