# Managed by Puppet.
# job.sh plain|judging COMMAND...: runs a papply command, and fails only if that could not do its work.
set -u
. "${0%/*}/variables"
kind=$1
shift
[ "$kind" = judging ] || exec "$@"

# A promotion that waits or is blocked, or a machine with a problem, is news for the webhook and the journal.
# The exit code alone does not tell those from a fault of the job, which is printed on stderr.
result=$("$@" --json)
status=$?
has() { printf '%s\n' "$result" | grep -Eq "^  $1"; }
if has '"error": \{' || ! has "\"exitCode\": $status,?$"; then exit $status; fi
[ $status = 1 ] || exit 0

# One line for each blocked step and each problem. <4> makes it a warning in the journal.
printf '%s\n' "$result" | awk '
  /^      "[a-z]+": "/ {
    name = substr($1, 2, length($1) - 3)
    sub(/^[^:]*: "/, ""); sub(/",?$/, ""); gsub(/\\n */, " "); gsub(/\\"/, "\"")
    field[name] = $0
  }
  /^    [}]/ {
    if (field["state"] == "blocked") print "<4>" field["from"] " to " field["to"] " is blocked: " field["reason"]
    if (field["message"]) print "<4>" field["node"] " has a problem (" field["kind"] "): " field["message"]
    split("", field)
  }'
