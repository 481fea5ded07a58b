#include "agent/sql/hints.hpp"

#include <utility>

#include "schema/letter_case.hpp"

namespace gridfold::sql {
namespace {

// Each word has a space on both sides.
constexpr std::pair<std::string_view, std::string_view> kHints[] = {
    {" qualify ", "compute the window in a subquery, and filter that with WHERE"},
    {" at timezone ", "choose the zone with --tz, or give time_bucket one"},
    {" date_bin ", "use time_bucket(INTERVAL '1 day', ts)"},
    {" to_char ", "use strftime(ts, '%Y-%m-%d')"},
    {" make_date make_timestamp ", "write the time as text, such as '2024-03-31'"},
    {" approx_count_distinct ", "use count(DISTINCT x)"},
    {" mode ", "group by the value, order by count(*) DESC, and take LIMIT 1"},
    {" width_bucket // ", "use floor(x / width)"},
    {" rate ", "divide delta(counter_agg(ts, x)) by epoch(max(ts) - min(ts))"},
    {" generate_series range ", "time_bucket_gapfill adds missing buckets, and VALUES lists rows"},
    {" except intersect ", "use IN or NOT IN with a subquery"},
    {" any array ", "use IN (...)"},
    {" rollup cube grouping ", "join one query for each level with UNION ALL"},
    {" ~ ~* similar regexp_matches ", "use LIKE, contains or split_part"},
    {" exclude ", "name the columns that you want"},
    {" asof ", "give each row of a reference table a start and an end, and join on ts >= start AND ts < end"},
    {" ignore ", "locf(x) OVER (...) gives the last value that is not NULL"},
    {" try_cast ", "cast inside a CASE that leaves the bad values out"},
    {" information_schema pg_catalog ", "use SHOW TABLES and DESCRIBE"},
    {" from ", "start with SELECT"},
};

}  // namespace

std::string hint_for(std::string_view word) {
  const std::string sought = " " + lower_case(word) + " ";
  for (const auto& [words, cure] : kHints) {
    if (words.find(sought) != std::string_view::npos) return ": " + std::string(cure);
  }
  return "";
}

}  // namespace gridfold::sql
