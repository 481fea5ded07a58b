#!/usr/bin/env bash
# Holds flow against the bound and the other policies in the simulator, and prints each figure beside its target.
# Usage: tools/bench/policies_simulated.sh [--seeds N] [--policy P]... [--traces DIR] [--part PART]... [SCENARIO...]
#   --seeds N     20 by default
#   --policy P    compare with this policy only; by default with all
#   --traces DIR  where Mahimahi's ATT-LTE-driving-2016 and Verizon-EVDO-driving traces are
#   --part PART   exact (true estimates), rough (wrong estimates, and traces) or slowdown; by default all
#   SCENARIO      names from scenarios/; by default thesis, tier10, tier1, tier0.1, mixed and hotspot
# shellcheck disable=SC2016 # The filters are jq's.
# shellcheck source=tools/bench/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

seeds=20 rivals=() parts=() scenarios=() traces=$root/../shared/data/network/cellular

# Writes flow's results and then those of the policies ${@:2} to results.json.
simulate() {
  local policy options=()
  for policy in flow "${@:2}"; do options+=(--policy "$policy"); done
  quietly "$gridfold" sim "$1" --seeds "$seeds" --format json "${options[@]}" | jq '.results // [.]' >results.json
}

# Prints the line that the jq filter $2 makes of the results.
figures() {
  jq -r --arg scenario "$1" --argjson nodes "$(awk '$1 == "count" { n += $3 } END { print n }' "$root/scenarios/$1.toml")" '
    def fixed: . * 1000 | round / 1000;
    def over_allowance: .moved_mb / (1.25 * .excess_mb + $nodes * .input_mb / .tasks);
    .[0] as $flow | [.[] | select(.policy != "flow")] as $rivals | ($rivals | min_by(.over_bound)) as $best |
    [$scenario, ('"$2"' | if type == "number" then fixed else . end)] | @tsv' results.json | tabulate
}

every_mean() { jq -r '"  " + ([.[] | "\(.policy) \(.over_bound * 1000 | round / 1000)"] | join(", "))' results.json; }
tabulate() { awk -F '\t' '{ for (i = 1; i <= NF; ++i) printf "%-17s", $i; print "" }'; }
heading() { printf '\n%s\n' "$1" && (IFS=$'\t' && echo "scenario$IFS${*:2}") | tabulate; }

exact() {
  heading 'Targets: over_bound at most 1.03, worst_loss (to any policy on any seed) 1.02, worst_moved (over allowed) 1' \
    over_bound worst_loss worst_moved moved_share best_other its_over_bound
  for name in "${scenarios[@]}"; do
    simulate "$root/scenarios/$name.toml" "${rivals[@]}"
    figures "$name" '($flow.over_bound,
      ([$rivals[].runs | to_entries[] | $flow.runs[.key].makespan_s / .value.makespan_s] | max),
      ([$flow.runs[] | over_allowance] | max),
      $flow.moved_share, $best.policy, $best.over_bound)'
    every_mean
  done
}

# Radio links follow the 3G trace and all others but fibre the LTE trace, scaled to their rates.
rough() {
  [[ -f $traces/ATT-LTE-driving-2016.up ]] || die "$traces lacks the traces; see --help"
  ln -sfn "$traces" traces
  heading 'Estimates wrong by up to 30%, and cellular traces. Target: flow has the best mean' \
    over_bound best_other its_over_bound
  for name in "${scenarios[@]}"; do
    awk 'function follow(trace) { printf "up_trace = \"traces/%s.up\"\ndown_trace = \"traces/%s.down\"\n", trace, trace }
      BEGIN { print "estimate_error = 0.3" } { print }
      /^name = "lte"|^link_mb_s = \{/ { follow("ATT-LTE-driving-2016") }
      /^name = "radio"/ { follow("Verizon-EVDO-driving") }' "$root/scenarios/$name.toml" >rough.toml
    simulate rough.toml "${rivals[@]}"
    figures "$name" '($flow.over_bound, $best.policy, $best.over_bound)'
    every_mean
  done
}

# One node of the scenario's last group gets ten times slower, halfway to the bound.
slowdown() {
  heading 'One node slows tenfold. Target: at most 1.10 over the bound recomputed at that moment' mean worst worst_moved
  for name in "${scenarios[@]}"; do
    awk 'NR == FNR { if ($0 == "[[node]]") last = FNR; next }
      /^\[/ { in_last = FNR == last }
      in_last && $1 == "count" { print "count =", $3 - 1; next }
      in_last && $1 != "name" { copy = copy $0 "\n" }
      { print }
      END { print copy "name = \"slowed\"\nslow_by = 10\nslow_at_share = 0.5" }' \
      "$root/scenarios/$name.toml" "$root/scenarios/$name.toml" >slowdown.toml
    simulate slowdown.toml
    figures "$name" '($flow.over_recomputed, ([$flow.runs[].over_recomputed] | max),
      ([$flow.runs[] | over_allowance] | max))'
  done
}

while (($# > 0)); do
  case $1 in
    --seeds) seeds=${2-} && shift ;;
    --policy) rivals+=("${2-}") && shift ;;
    --traces) traces=$(realpath -m -- "${2-}") && shift ;;
    --part)
      [[ ${2-} =~ ^(exact|rough|slowdown)$ ]] || die "the parts are exact, rough and slowdown"
      parts+=("$2") && shift
      ;;
    -h | --help) show_help ;;
    *)
      [[ -f $root/scenarios/$1.toml ]] || die "there is no scenario $1; see --help"
      scenarios+=("$1")
      ;;
  esac
  shift || true
done
((${#rivals[@]} > 0)) || rivals=(local hadoop "${classic_policies[@]}")
((${#parts[@]} > 0)) || parts=(exact rough slowdown)
((${#scenarios[@]} > 0)) || scenarios=(thesis tier10 tier1 tier0.1 mixed hotspot)

start_work gridfold
for part in "${parts[@]}"; do "$part"; done
