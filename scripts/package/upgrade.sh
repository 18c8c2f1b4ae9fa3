# A timer from an older papply lacks what `papply bootstrap` now writes beside it.
exemption=/etc/needrestart/conf.d/papply.conf
if [ -e $units/papply.service ] && [ ! -e $exemption ]; then
  umask 022
  mkdir -p /etc/needrestart/conf.d
  cat >$exemption <<'CONF'
# A run that upgrades a package must not be restarted for it.
$nrconf{override_rc}{qr(^papply\.service$)} = 0;
CONF
fi

# The older daemon would refuse a config file with a new setting. Its run in progress, which may be this one, goes on.
if is_ours $units/papply-daemon.service; then ask_systemd try-restart --no-block papply-daemon.service; fi
