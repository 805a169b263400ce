# Debian 12 with what it takes to build NetworkManager's daemon from Debian's source package.
# from: debian12
# packages: gcc meson ninja-build pkgconf gettext xsltproc xz-utils perl
# packages: libglib2.0-dev libdbus-1-dev libudev-dev libndp-dev libsystemd-dev uuid-dev
