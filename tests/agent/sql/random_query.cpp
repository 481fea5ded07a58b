#include "tests/agent/sql/random_query.hpp"

#include <cmath>
#include <map>

#include "agent/columns/calendar.hpp"

namespace gridfold::test {
namespace {

std::int64_t between(Random& random, std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(high - low + 1));
}

std::string one_of(Random& random, std::string_view choices) {
  const std::vector<std::string> list = split_text(choices, '|');
  return list[static_cast<std::size_t>(random() % list.size())];
}

std::string decimal(Random& random, std::int64_t low, std::int64_t high, double power) {
  return fmt::format("{}", static_cast<double>(between(random, low, high)) / power);
}

std::string true_double(Random& random, std::int64_t exponents) {
  const double fraction = static_cast<double>(random() >> 11) * 0x1p-53 - 0.3;
  return fmt::format("{}", std::ldexp(fraction, static_cast<int>(between(random, -exponents, exponents))));
}

// A letter after @ stands for one of its rule's choices: from the leaves once the depth is spent.
struct Rule {
  std::string leaves;
  std::string branches;
};

const std::map<char, Rule> kGrammar{
    {'i',  // Integers.
     {"n|n|n|3|(-2)|0|extract(hour FROM ts)|extract(dow FROM ts)|minute(ts)|extract(doy FROM ts)",
      "(@i + @i)|(@i - @i)|(@i * n)|(@i % @i)|abs(@i)|(- @i)|coalesce(@i, @i)|CASE WHEN @b THEN @i ELSE @i END|"
      "@b::BIGINT|@d::BIGINT|greatest(@i, @i)|nullif(@i, @i)|round(@i, -1)|sign(@d)::BIGINT|"
      "CASE @i WHEN 0 THEN n WHEN 3 THEN NULL ELSE @i END|date_part('day', @t)|extract(week FROM @t)"}},
    {'d',  // Decimals.
     {"kw|kw|volts|1.5|0.1|(-0.25)|(kw * volts)",
      "(@d + @d)|(@d - @i)|(@d * n)|(kw % @d)|round(@d, 1)|round(@d)|floor(@d)|ceil(@d)|trunc(@d)|abs(@d)|(- @d)|"
      "coalesce(@d, @d)|CASE WHEN @b THEN @d WHEN @b THEN @i END|least(@d, @d)|@d::DECIMAL(18,2)"}},
    {'r',  // Doubles.
     {"wild|kw::DOUBLE|(kw / volts)|(n / 4)|2e0",
      "(@r + @r)|(@r * @d)|(@d / volts)|sqrt(abs(@r))|CASE WHEN kw > 0 THEN ln(kw) ELSE @r END|floor(@r)|"
      "round(@r, 2)|pow(@d, 2)|coalesce(@r, @i)"}},
    {'s', {"meter|state|node|'m1'|'on'", "coalesce(@s, @s)|CASE WHEN @b THEN @s ELSE @s END|@i::VARCHAR"}},
    {'t',
     {"ts|ts|@u",
      "(@t + INTERVAL '90 minutes')|(ts - INTERVAL '1 day')|(ts + INTERVAL '4' MONTH)|date_trunc('day', @t)|"
      "date_trunc('week', @t)|date_trunc('month', @t)|time_bucket(INTERVAL '15 minutes', @t)"}},
    {'b',
     {"ok|(kw > 1)|(volts <= 230.05)|(meter = 'm1')|(meter >= 'm2')|(ts >= '2024-10-27 02:30')|(mixed < 0.5)|"
      "(ts < '2024-10-27')|(big > 0)|(state IS NULL)|(wild > 0)|(ts::DATE = '2024-10-27')",
      "(@b AND @b)|(@b OR @b)|(NOT @b)|(@i @c @i)|(@d @c @d)|(@d @c @i)|(@r @c @d)|(@s @c @s)|(@t @c @t)|"
      "(@d IS NOT NULL)|(@d BETWEEN @d AND @d)|(@i NOT BETWEEN 0 AND @i)|(@i IN (1, 3, @i))|(@s NOT IN ('m1', 'on'))|"
      "(@d IN (0.5, 1, NULL))|(@i IS DISTINCT FROM @i)|(@b IS NOT TRUE)|(@b IS FALSE)"}},
    {'c', {"=|<>|<|<=|>|>="}},
    {'k', {"meter|meter|ts|@u|@u|node|state|@i|@d|@b|@s|@t|mixed|big"}},
    {'v', {"@i|@d|@r|@b|@s|@t|mixed|big|wild"}},
    {'e',  // Aggregates that are exact, and so can order and filter groups.
     {"count(*)|count(@v)|sum(@i)|sum(@d)|min(@d)|max(@i)|count(*) FILTER (WHERE @b)|(max(kw) - min(kw))"}},
    {'a',
     {"@e|@e|avg(@d)|avg(@i)|sum(abs(@r))|avg(mixed)|sum(mixed)|min(@v)|max(@v)|stddev(@d)|var_pop(@i)|avg(abs(big))|"
      "stddev_pop(mixed)|variance(wild)|sum(@d) FILTER (WHERE @b)"}},
    {'o', {"| DESC| NULLS FIRST| DESC NULLS FIRST| ASC NULLS LAST"}},
    {'w', {"| WHERE @b| WHERE @b AND @b"}},
    {'l', {"| LIMIT 7| LIMIT 40 OFFSET 5| LIMIT 1"}},
    {'q',
     {"SELECT @a, @a, @a FROM t@w|SELECT @k AS a, @a, @a FROM t@w GROUP BY a ORDER BY a@o@l|"
      "SELECT @k, @k, @a, @a FROM t@w GROUP BY 1, 2 ORDER BY 1@o, 2@o@l|"
      "SELECT @k AS a, @e AS b, @a FROM t@w GROUP BY 1 HAVING @e > 1 ORDER BY b@o, a@l|"
      "SELECT meter, @u, @a, @a, @a FROM t@w GROUP BY 1, 2 ORDER BY 1, 2|"
      "SELECT @v, @v, @v FROM t@w ORDER BY 1@o, meter, ts LIMIT 60|SELECT * FROM t@w ORDER BY ts@o, meter LIMIT 9"}},
};

std::string expand(Random& random, std::string_view pattern, int depth, bool utc) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '@') {
      text += pattern[i];
    } else if (pattern[++i] == 'u') {
      const char* widths = utc ? "7 minutes|1 hour|6 hours|1 day|3 days|2 months" : "10 minutes|1 hour";
      text += "time_bucket(INTERVAL '" + one_of(random, widths) + "', ts)";
    } else {
      const Rule& rule = kGrammar.at(pattern[i]);
      const bool branches = depth > 0 && !rule.branches.empty() && random() % 3 != 0;
      text += expand(random, one_of(random, branches ? rule.branches : rule.leaves), depth - (branches ? 1 : 0), utc);
    }
  }
  return text;
}

}  // namespace

std::vector<Field> random_fields() {
  return {{"kw"},
          {"volts"},
          {"wild"},
          {"mixed"},
          {"n", Type::integer},
          {"big", Type::integer},
          {"ok", Type::boolean},
          {"state", Type::text}};
}

std::vector<Row> random_rows(Random& random) {
  constexpr std::int64_t kStart = 1'729'944'000;  // 2024-10-26 12:00 UTC.
  std::vector<Row> rows;
  for (int meter = 0; meter < 30; ++meter) {
    const std::int64_t count = meter < 3 ? between(random, 500, 1500) : between(random, 1, 12);
    const std::int64_t step = meter < 2 ? 60 : between(random, 1, 40'000);
    const std::int64_t null_one_in = std::array{100'000, 40, 3}.at(static_cast<std::size_t>(meter % 3));
    const auto or_null = [&](std::string cell) { return between(random, 1, null_one_in) == 1 ? "" : std::move(cell); };
    for (std::int64_t i = 0, second = kStart; i < count; ++i, second += random() % 200 == 0 ? 3 * step : step) {
      std::string time;
      append_timestamp(time, second * kNanosPerSecond, Zone());
      const std::string odd = meter % 2 == 0 ? "1.9220001" : true_double(random, 0);
      rows.push_back({time, fmt::format("m{}", meter),
                      or_null(meter == 1 ? decimal(random, -4, 40, 10) : decimal(random, -500, 4000, 1000)),
                      or_null(decimal(random, 2200, 2400, 10)), or_null(true_double(random, meter == 0 ? 2 : 90)),
                      or_null(random() % 50 == 0 ? odd : decimal(random, 0, 2000, 1000)),
                      or_null(std::to_string(meter == 0 ? i / 100 : between(random, -5, 20))),
                      or_null(std::to_string(between(random, -(INT64_MAX / 2), INT64_MAX / 2))),
                      or_null(one_of(random, "true|false")), or_null(one_of(random, "on|on|on|off|Ärger")),
                      fmt::format("n{}", meter % 4)});
    }
  }
  return rows;
}

std::string random_query(Random& random, bool utc) { return expand(random, "@q", 2, utc); }

}  // namespace gridfold::test
