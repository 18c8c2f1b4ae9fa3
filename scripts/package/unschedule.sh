# Removes the schedule that starts this package's papply.
if is_ours /etc/cron.d/papply; then rm -f /etc/cron.d/papply; fi
if is_ours $units/papply-daemon.service; then
  ask_systemd stop papply-daemon.service
  rm -f $units/papply-daemon.service $units/*.wants/papply-daemon.service
  ask_systemd daemon-reload
  ask_systemd reset-failed papply-daemon.service
fi
if is_ours $units/papply.service; then
  ask_systemd stop papply.timer
  # A unit that loses its file while it runs kills what Puppet started, so it keeps a copy until the next boot.
  case $(ask_systemd show --value --property=MainPID papply.service) in
  '' | 0) ;;
  *) cp $units/papply.service /run/systemd/system/ ;;
  esac
  rm -f $units/papply.service $units/papply.timer $units/*.wants/papply.timer /etc/needrestart/conf.d/papply.conf
  rm -rf /run/systemd/system/papply.service.d /run/systemd/system/papply.timer.d
  ask_systemd daemon-reload
  ask_systemd reset-failed papply.service papply.timer
fi
