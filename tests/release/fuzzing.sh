# Serves the data folder that it is run in, and fuzzes it. What would spoil the rest comes last.
set -euo pipefail
server=http://127.0.0.1:8080

"$DELEGANT" serve --data-dir . --model-dir . --no-shell --max-queued 100000 --retry-seconds 0 >/dev/null &
curl --silent --fail --retry 60 --retry-connrefused --retry-delay 1 "$server/readyz" >/dev/null

fuzz() {
  schemathesis run "$server/api/v1/openapi.json" --url "$server" --header "Authorization: Bearer $1" \
    --checks not_a_server_error --phases examples,fuzzing --max-examples "${DELEGANT_TEST_EXAMPLES:-10}" \
    --seed 1 --suppress-health-check all "${@:2}"
}

# The admin is no operator, who could have the server start any program that the fuzzer names.
in_team='^/api/v1/teams/\{team\}'
fuzz "$ADMIN_TOKEN" --include-path-regex "$in_team" --exclude-method DELETE
fuzz "$ADMIN_TOKEN" --include-method DELETE
fuzz "$OPERATOR_TOKEN" --exclude-path-regex "$in_team|/logout$"
fuzz "$OPERATOR_TOKEN" --include-path-regex '/logout$'
