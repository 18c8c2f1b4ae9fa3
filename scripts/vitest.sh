# Sourced: the two ways to run vitest. Each takes a name for its results, and then vitest's arguments.

# The results stay where .ci/run asks for them.
results=${TEST_RESULTS:-$(mktemp -d)}
[[ -n ${TEST_RESULTS:-} ]] || trap 'rm -rf "$results"' EXIT

# The checkout is read-only on a throwaway machine, so vitest may neither cache nor bundle its config there.
vitest=(node_modules/.bin/vitest run --no-cache --configLoader=native --passWithNoTests --reporter=default --reporter=json)

# Leaves in $variables those that the tests read, which sudo would drop.
list_variables() {
  local name
  variables=()
  for name in PATH CI NO_COLOR BOX_ROOT PLATFORM FREEZE HISTORIES SOAK_{ROUNDS,PUPPET_ROUNDS,SEED}; do
    [[ -z ${!name:-} ]] || variables+=("$name=${!name}")
  done
}

# For scenarios, which need root to make their throwaway machines.
vitest_as_root() {
  list_variables
  as_root env "${variables[@]}" "${vitest[@]}" --outputFile.json="$results/$1.json" "${@:2}"
}

# For the other tests: as nobody, on a throwaway machine. Its stdout is the only way out for the results.
vitest_as_nobody() {
  local script='export HOME=$(mktemp -d); "$@" --outputFile.json=/tmp/results.json >&2; code=$?; cat /tmp/results.json; exit $code'
  list_variables
  as_root env -i "${variables[@]}" LANG=C.UTF-8 test/support/box setpriv --reuid=nobody --regid=nogroup --clear-groups \
    sh -c "$script" sh "${vitest[@]}" "${@:2}" 2>&1 >"$results/$1.json" </dev/null
}

# count_tests NAME...: prints the counts of those results, and fails if no test ran.
count_tests() {
  local files=("${@/#/$results/}")
  node scripts/count-tests.mjs "${files[@]/%/.json}"
}
