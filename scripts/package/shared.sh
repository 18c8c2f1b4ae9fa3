units=/etc/systemd/system
# Whether a schedule starts this package's papply, and not another, such as a tarball's.
is_ours() { grep -Eqs '(^ExecStart=| root )/usr/(bin|lib/papply/bin)/papply ' "$1"; }
ask_systemd() { [ ! -d /run/systemd/system ] || systemctl "$@" 2>/dev/null || true; }
