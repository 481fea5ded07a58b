# Compares gridfold's CSV answer, on standard input, with DuckDB's, in the file `theirs`. Headings may differ.
function normal(cell) {
  if (cell ~ /^[0-9]+-[0-9]+-[0-9]+/) {
    sub(/T/, " ", cell)
    sub(/Z$/, "", cell)
    if (cell ~ /:[0-9]+\.[0-9]+$/) sub(/0+$/, "", cell)
    sub(/ 00:00:00$/, "", cell)
  }
  return cell
}

function same(a, b) {
  if (a ~ number && b ~ number) return (a - b) ^ 2 <= (1e-9 * b) ^ 2
  return normal(a) "" == normal(b) ""
}

function differ(reason) {
  printf "line %d differs: %s\n", NR, reason > "/dev/stderr"
  failed = 1
  exit 1
}

BEGIN {
  FS = ","
  number = "^-?[0-9]+(\\.[0-9]+)?(e[-+][0-9]+)?$"
}

{
  if ((getline line < theirs) <= 0) differ("DuckDB has no such line")
  if (NR == 1) next
  gsub(/"/, "", line) # DuckDB quotes more than CSV needs.
  gsub(/"/, "")
  if (split(line, cells) != NF) differ($0 " against " line)
  for (i = 1; i <= NF; ++i) if (!same($i, cells[i])) differ($0 " against " line)
}

END {
  if (!failed && (NR < 2 || (getline line < theirs) > 0)) differ("gridfold's answer ends there")
}
