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

// A letter after @ stands for one of its rule's choices: from the leaves once the depth is spent. A backslash is ||.
struct Rule {
  std::string leaves;
  std::string branches;
};

const std::map<char, Rule> kGrammar{
    {'i',  // Integers.
     {"n|n|n|3|(-2)|0|extract(hour FROM ts)|extract(dow FROM ts)|minute(ts)|extract(doy FROM ts)",
      "(@i + @i)|(@i - @i)|(@i * n)|(@i % @i)|abs(@i)|(- @i)|coalesce(@i, @i)|CASE WHEN @b THEN @i ELSE @i END|"
      "@b::BIGINT|@d::BIGINT|greatest(@i, @i)|nullif(@i, @i)|round(@i, -1)|sign(@d)::BIGINT|"
      "CASE @i WHEN 0 THEN n WHEN 3 THEN NULL ELSE @i END|date_part('day', @t)|extract(week FROM @t)|"
      "length(@s)|strpos(@s, @s)|date_diff('minute', @t, @t)|date_diff('day', @t, @t)|date_diff('month', @t, @t)|"
      "(epoch_ms(@t) % 1000003)"}},
    {'d',  // Decimals.
     {"kw|kw|volts|1.5|0.1|(-0.25)|(kw * volts)",
      "(@d + @d)|(@d - @i)|(@d * n)|(kw % @d)|round(@d, 1)|round(@d)|floor(@d)|ceil(@d)|trunc(@d)|abs(@d)|(- @d)|"
      "coalesce(@d, @d)|CASE WHEN @b THEN @d WHEN @b THEN @i END|least(@d, @d)|@d::DECIMAL(18,2)"}},
    {'r',  // Doubles.
     {"wild|kw::DOUBLE|(kw / volts)|(n / 4)|2e0",
      "(@r + @r)|(@r * @d)|(@d / volts)|sqrt(abs(@r))|CASE WHEN kw > 0 THEN ln(kw) ELSE @r END|floor(@r)|"
      "round(@r, 2)|pow(@d, 2)|coalesce(@r, @i)"}},
    {'s',
     {"meter|state|node|'m1'|'on'",
      "coalesce(@s, @s)|CASE WHEN @b THEN @s ELSE @s END|@i::VARCHAR|(@s \\ @s)|concat(@s, ' ', "
      "@i)|upper(@s)|lower(@s)|"
      "substring(@s, greatest(@j, -1), abs(@j))|substr(@s, @j)|left(@s, @j)|right(@s, @j)|trim(@s, 'mÄn')|ltrim(' ' \\ "
      "@s)|rtrim(@s, "
      "@s)|"
      "replace(@s, @p, @s)|lpad(@s, @j, 'äb')|rpad(@s, @j, '-')|split_part(@s, @p, @j)|strftime(ts, '%j')|strftime(ts, "
      "'%d %H')|strftime(@t, '%Y-%m-%d %H:%M %a "
      "%j')|"
      "dayname(@t)"}},
    {'j', {"1|2|0|5|(-1)|(-3)|(n % 4)::INT"}},
    {'p', {"'m'|'r'|'1'|''|'on'"}},
    {'t',
     {"ts|ts|@u",
      "(@t + INTERVAL '90 minutes')|(ts - INTERVAL '1 day')|(ts + INTERVAL '4' MONTH)|date_trunc('day', @t)|"
      "date_trunc('week', @t)|date_trunc('month', @t)|time_bucket(INTERVAL '15 minutes', @t)"}},
    {'b',
     {"ok|(kw > 1)|(volts <= 230.05)|(meter = 'm1')|(meter >= 'm2')|(ts >= '2024-10-27 02:30')|(mixed < 0.5)|"
      "(ts < '2024-10-27')|(big > 0)|(state IS NULL)|(wild > 0)|(ts::DATE = '2024-10-27')",
      "(@b AND @b)|(@b OR @b)|(NOT @b)|(@i @c @i)|(@d @c @d)|(@d @c @i)|(@r @c @d)|(@s @c @s)|(@t @c @t)|"
      "(@d IS NOT NULL)|(@d BETWEEN @d AND @d)|(@i NOT BETWEEN 0 AND @i)|(@i IN (1, 3, @i))|(@s NOT IN ('m1', 'on'))|"
      "(@d IN (0.5, 1, NULL))|(@i IS DISTINCT FROM @i)|(@b IS NOT TRUE)|(@b IS FALSE)|(@s LIKE '_r%r')|"
      "(@s NOT LIKE '%1%')|(@s ILIKE 'ä%')|(@s LIKE @s)|starts_with(@s, @p)|ends_with(@s, @p)|contains(@s, @p)|"
      "(time_bucket(INTERVAL '1 hour', ts) - ts < INTERVAL '-20 minutes')|isfinite(@r)"}},
    {'c', {"=|<>|<|<=|>|>="}},
    {'k', {"meter|meter|ts|@u|@u|node|state|@i|@d|@b|@s|@t|mixed|big"}},
    {'v', {"@i|@d|@r|@b|@s|@t|mixed|big|wild"}},
    {'e',  // Aggregates that are exact, and so can order and filter groups.
     {"count(*)|count(@v)|sum(@i)|sum(@d)|min(@d)|max(@i)|count(*) FILTER (WHERE @b)|(max(kw) - min(kw))|"
      "count(DISTINCT @v)|count(DISTINCT @v) FILTER (WHERE @b)|sum(DISTINCT @d)|quantile_disc(@d, @f)"}},
    {'f', {"0|0.05|0.5|0.07|0.9|1"}},
    {'a',
     {"@e|@e|avg(@d)|avg(@i)|sum(abs(@r))|avg(mixed)|sum(mixed)|min(@v)|max(@v)|stddev(@d)|var_pop(@i)|avg(abs(big))|"
      "stddev_pop(mixed)|variance(wild)|sum(@d) FILTER (WHERE @b)|median(@i)|quantile_cont(@d::DOUBLE, @f)|"
      "quantile_disc(@v, @f) FILTER (WHERE @b)|bool_and(@b)|bool_or(@b)|count_if(@b)|arg_max(@v, meter \\ "
      "epoch_ms(ts))|"
      "arg_min(@v, epoch_ms(ts) + substr(meter, 2)::INT)|max_by(@v, big)|corr(kw, volts)|regr_slope(kw, n)|"
      "covar_samp(kw, volts)|covar_pop(n, volts)|regr_intercept(kw, n)|regr_r2(volts, kw)"}},
    {'x',  // Window calls. Where ties would show, the order leaves none.
     {"row_number() OVER (@P @O)|rank() OVER (@P ORDER BY @k@o)|dense_rank() OVER (@P ORDER BY @k@o, @k)|"
      "percent_rank() OVER (@P ORDER BY @k)|cume_dist() OVER (@P ORDER BY @k@o)|ntile(7) OVER (@P @O)|lag(@v) OVER (@P "
      "@O)|"
      "lead(@d, 3, 7) OVER (@P @O)|lag(n, 2, n) OVER (@P @O)|first_value(@v) OVER (@P @O @R)|last_value(@v) OVER (@P "
      "@O @R)|"
      "@g OVER (@P)|@g OVER (@P ORDER BY @k@o)|@g OVER (@P @O @R)|@g OVER (@P @O @R)|"
      "@g OVER (@P ORDER BY ts@o RANGE BETWEEN INTERVAL '90 minutes' PRECEDING AND CURRENT ROW)|"
      "@g OVER (@P ORDER BY n@o RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING)|"
      "@g OVER (@P ORDER BY volts@o RANGE BETWEEN 0.3 FOLLOWING AND UNBOUNDED FOLLOWING)"}},
    {'g', {"count(*)|sum(@d)|avg(@i)|min(@v)|max(@v)|count(*) FILTER (WHERE @b)|sum(@i) FILTER (WHERE @b)|var_pop(n)"}},
    // DuckDB 1.5 takes a window with a repeated key for another.
    {'P', {"|PARTITION BY meter|PARTITION BY @k|PARTITION BY substr(node, 2), @k"}},
    {'O', {"ORDER BY ts, meter|ORDER BY meter DESC, ts|ORDER BY @k@o, meter, ts"}},
    {'R',
     {"|ROWS 3 PRECEDING|ROWS BETWEEN 2 PRECEDING AND 4 FOLLOWING|ROWS BETWEEN 1100 PRECEDING AND 5 PRECEDING|"
      "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING|ROWS BETWEEN 1 FOLLOWING AND 1 FOLLOWING|ROWS UNBOUNDED "
      "PRECEDING"}},
    {'T',  // Relations with the table's columns.
     {"t|t|t|t|(SELECT * FROM t@w) AS t|(SELECT * FROM t ORDER BY coalesce(@k, NULL)@o, meter, ts LIMIT 1500 OFFSET 3) "
      "AS t|"
      "(SELECT * FROM t WHERE kw > (SELECT quantile_disc(kw, 0.3) FROM t@w)) AS t|"
      "(SELECT * FROM t WHERE n @N IN (SELECT @i FROM t@w) OR @N EXISTS (SELECT 1 FROM t@w)) AS t|"
      "(SELECT * FROM (SELECT *, row_number() OVER (@P @O) AS place FROM t@w) AS u WHERE place % 3 = 1) AS t"}},
    {'K', {"meter|a|ts|c"}},
    {'n',  // Windows that can be pushed down.
     {"lag(@d) OVER w|lead(n, 3) OVER w|lag(@i, -2, 0) OVER w|sum(@d) OVER (w ROWS 4 PRECEDING)|"
      "max(@i) OVER (w ROWS BETWEEN 1 FOLLOWING AND 6 FOLLOWING)|first_value(kw) OVER (w ROWS 2 PRECEDING)"}},
    {'N', {"|NOT"}},
    {'J', {"JOIN|LEFT JOIN|RIGHT JOIN"}},
    {'C', {"| AND a.x > b.x| AND b.x > 2| AND a.x % 2 = 0"}},
    {'F', {"| WHERE a.x > 3| WHERE b.x < 100| WHERE coalesce(b.x, 0) <> a.x| WHERE b.c IS NULL"}},
    {'o', {"| DESC| NULLS FIRST| DESC NULLS FIRST| ASC NULLS LAST"}},
    {'w', {"| WHERE @b| WHERE @b AND @b"}},
    {'l', {"| LIMIT 7| LIMIT 40 OFFSET 5| LIMIT 1"}},
    {'q',
     {"SELECT @a, @a, @a FROM @T@w|SELECT @k AS a, @a, @a FROM @T@w GROUP BY a ORDER BY a@o@l|"
      "SELECT @k, @k, @a, @a FROM @T@w GROUP BY 1, 2 ORDER BY 1@o, 2@o@l|"
      "SELECT @k AS a, @e AS b, @a FROM @T@w GROUP BY 1 HAVING @e > 1 ORDER BY b@o, a@l|"
      "SELECT meter, @u, @a, @a, @a FROM t@w GROUP BY 1, 2 ORDER BY 1, 2|"
      "SELECT @v, @v, @v FROM @T@w ORDER BY 1@o, meter, ts LIMIT 60|SELECT * FROM @T@w ORDER BY ts@o, meter LIMIT 9|"
      "SELECT DISTINCT @k, @k FROM @T@w ORDER BY 1@o, 2@l|"
      "SELECT meter, @x, @x FROM @T@w ORDER BY meter, ts|SELECT ts, @x, @x FROM t@w ORDER BY ts@o, meter@l|"
      "SELECT @k AS a, rank() OVER (ORDER BY @e@o), sum(@e) OVER (ORDER BY count(*)) FROM t@w GROUP BY a ORDER BY a|"
      "SELECT b, sum(c), count(*), max(a) FROM (SELECT @k AS a, @k AS b, @e AS c, @a AS d FROM t@w GROUP BY 1, 2) AS u "
      "GROUP BY b ORDER BY b@o|"
      "SELECT @K AS b, sum(c), count(DISTINCT c), min(d) FROM (SELECT @u AS ts, meter, @k AS a, @e AS c, max(@v) AS d "
      "FROM t@w "
      "GROUP BY 1, 2, 3) AS u WHERE c <> 3 GROUP BY b ORDER BY b|"
      "SELECT @K, count(c), max(c), min(d) FROM (SELECT meter, @u AS ts, @k AS a, @n AS c, @n AS d FROM t@w "
      "WINDOW w AS (PARTITION BY meter ORDER BY ts)) AS u GROUP BY 1 ORDER BY 1|"
      "SELECT * FROM (SELECT meter, ts, @n AS c, @n AS d FROM t@w WINDOW w AS (PARTITION BY meter ORDER BY ts)) AS u "
      "WHERE c > d ORDER BY meter, ts@o@l|"
      "WITH u (a, b) AS (SELECT @k, @d FROM t@w), v AS (SELECT a, sum(b) AS s FROM u GROUP BY a) "
      "SELECT a, s, top FROM v, (SELECT max(b) AS top FROM u) AS m ORDER BY a@o@l|"
      "SELECT * FROM (SELECT @s AS k, @i % 5 AS j, @e AS x FROM t@w GROUP BY 1, 2) AS a @J "
      "(SELECT @s AS k, @e AS x, 1 AS c FROM t@w GROUP BY 1) AS b ON a.k = b.k@C@F ORDER BY 1, 2, 4|"
      "SELECT k, a.x, b.x, c FROM (SELECT @i % 9 AS k, @e AS x FROM t@w GROUP BY 1) AS a @J "
      "(SELECT n AS k, meter AS c, @e AS x FROM t@w GROUP BY 1, 2) AS b USING (k)@F ORDER BY 1, 2, 4, 3|"
      "SELECT a.meter, count(*), sum(a.kw - b.x) FROM t AS a @J (SELECT meter, node, max(kw) AS x FROM t@w GROUP BY 1, "
      "2) "
      "AS b ON b.node = a.node AND a.meter < b.meter GROUP BY 1 ORDER BY 1"}},
};

std::string expand(Random& random, std::string_view pattern, int depth, bool utc) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '\\') {
      text += "||";
    } else if (pattern[i] != '@') {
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
