# A timer from an older papply lacks what `papply bootstrap` now writes beside it.
exemption=/etc/needrestart/conf.d/papply.conf
if [ -e /etc/systemd/system/papply.service ] && [ ! -e $exemption ]; then
  umask 022
  mkdir -p /etc/needrestart/conf.d
  cat >$exemption <<'CONF'
# A run that upgrades a package must not be restarted for it.
$nrconf{override_rc}{qr(^papply\.service$)} = 0;
CONF
fi
