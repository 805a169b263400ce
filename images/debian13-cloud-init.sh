# Debian 13 whose cloud-init has a datasource, and would put DHCP on every port at each first boot.
# from: debian13-netplan

seed=/var/lib/cloud/seed/nocloud
mkdir -p $seed
echo 'instance-id: lab' >$seed/meta-data
cp /etc/netplan/50-cloud-init.yaml $seed/network-config
cat >$seed/user-data <<END
#cloud-config
write_files: [{path: /run/user-data-ran}]
END
# The other modules take minutes under emulation.
cat >/etc/cloud/cloud.cfg.d/90-lab.cfg <<END
datasource_list: [NoCloud]
cloud_init_modules: [write_files]
cloud_config_modules: []
cloud_final_modules: []
END
systemctl mask cloud-config.service cloud-final.service
