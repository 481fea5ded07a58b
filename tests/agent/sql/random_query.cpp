#include "tests/agent/sql/random_query.hpp"

#include <cmath>
#include <map>

#include "agent/columns/calendar.hpp"

namespace gridfold::test {
namespace {

constexpr std::int64_t kStart = 1'729'944'000;  // 2024-10-26 12:00 UTC.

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
// Of {a~b}, gridfold gets a and DuckDB b.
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
      "(epoch_ms(@t) % 1000003)|year(@t)|quarter(@t)|month(@t)|isodow(@t)|isoyear(@t)|second(@t)|if(@b, @i, "
      "@i)|ifnull(@i, 7)|"
      "(n % 100)::SMALLINT::BIGINT|(ts::DATE - DATE '2024-10-20')|(date(@t) - ts::DATE)"}},
    {'d',  // Decimals.
     {"kw|kw|volts|1.5|0.1|(-0.25)|(kw * volts)",
      "(@d + @d)|(@d - @i)|(@d * n)|(kw % @d)|round(@d, 1)|round(@d)|floor(@d)|ceil(@d)|trunc(@d)|abs(@d)|(- @d)|"
      "coalesce(@d, @d)|CASE WHEN @b THEN @d WHEN @b THEN @i END|least(@d, @d)|@d::DECIMAL(18,2)"}},
    {'r',  // Doubles.
     {"wild|kw::DOUBLE|(kw / volts)|(n / 4)|2e0",
      "(@r + @r)|(@r * @d)|(@d / volts)|sqrt(abs(@r))|CASE WHEN kw > 0 THEN ln(kw) ELSE @r END|floor(@r)|"
      "round(@r, 2)|pow(@d, 2)|cbrt(@r)|exp(kw)|log2(volts)|log10(volts)|sin(kw)|cos(kw)|tan(kw / 9)|asin(kw / "
      "9)|acos(kw / 9)|"
      "atan(@r)|atan2(kw, volts)|degrees(kw)|radians(volts)|(pi() * kw)|epoch(@t)|coalesce(@r, @i)"}},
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
      "dayname(@t)|monthname(@t)|ts::DATE::VARCHAR|strftime(@t, '%b %G-%V %u %w %U %W %y %I%p %S')"}},
    {'j', {"1|2|0|5|(-1)|(-3)|(n % 4)::INT"}},
    {'p', {"'m'|'r'|'1'|''|'on'"}},
    {'t',
     {"ts|ts|@u",
      "(@t + INTERVAL '90 minutes')|(ts - INTERVAL '1 day')|(ts + INTERVAL '4' MONTH)|date_trunc('day', @t)|"
      "date_trunc('week', @t)|date_trunc('month', @t)|time_bucket(INTERVAL '15 minutes', @t)|(ts + INTERVAL 2 HOUR)|"
      "date_trunc('quarter', @t)|date_trunc('year', @t)|to_timestamp(epoch(ts) + 60)|time_bucket(INTERVAL '1 day', ts, "
      "'Asia/Tokyo')|"
      "time_bucket(INTERVAL '1 month', ts, 'America/New_York')|time_bucket(INTERVAL '1 hour', ts{, 'UTC'~}, INTERVAL "
      "'20 "
      "minutes')"}},
    {'b',
     {"ok|(kw > 1)|(volts <= 230.05)|(meter = 'm1')|(meter >= 'm2')|(ts >= '2024-10-27 02:30')|(mixed < 0.5)|"
      "(ts < '2024-10-27')|(big > 0)|(state IS NULL)|(wild > 0)|(ts::DATE = '2024-10-27')",
      "(@b AND @b)|(@b OR @b)|(NOT @b)|(@i @c @i)|(@d @c @d)|(@d @c @i)|(@r @c @d)|(@s @c @s)|(@t @c @t)|"
      "(@d IS NOT NULL)|(@d BETWEEN @d AND @d)|(@i NOT BETWEEN 0 AND @i)|(@i IN (1, 3, @i))|(@s NOT IN ('m1', 'on'))|"
      "(@d IN (0.5, 1, NULL))|(@i IS DISTINCT FROM @i)|(@b IS NOT TRUE)|(@b IS FALSE)|(@s LIKE '_r%r')|"
      "(@s NOT LIKE '%1%')|(@s ILIKE 'ä%')|(@s LIKE @s)|starts_with(@s, @p)|ends_with(@s, @p)|contains(@s, @p)|"
      "(time_bucket(INTERVAL '1 hour', ts) - ts < INTERVAL '-20 minutes')|isfinite(@r)|isnan(@r)|isinf(@r)|"
      "({ts~ts::TIMESTAMP}::TIME BETWEEN '07:00' AND '19:00')|(@s IN (SELECT zone FROM meters))"}},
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
      "covar_samp(kw, volts)|covar_pop(n, volts)|regr_intercept(kw, n)|regr_r2(volts, kw)|"
      "percentile_cont(@f) WITHIN GROUP (ORDER BY kw::DOUBLE)|percentile_disc(0.5) WITHIN GROUP (ORDER BY kw + @d)|"
      "{approx_quantile~quantile_disc}(volts, @f)|{any_value~min}(@v)|{last~arg_max}(@v, big)"}},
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
    {'L',  // The table with lookups.
     {"t @J meters m ON m.meter = t.meter@M|meters m JOIN t ON t.meter = m.meter@M|t CROSS JOIN (SELECT * FROM meters "
      "LIMIT 3) m|"
      "t @J meters m ON m.size = n@M|t @J meters m ON m.share = round(kw, 1) AND m.meter = t.meter|t @J meters m ON "
      "m.share > kw@M|"
      "t @J (SELECT zone, min(meter) AS meter, sum(size)::BIGINT AS size, max(share) AS share FROM meters GROUP BY "
      "zone) m ON m.meter = t.meter|"
      "t @J (SELECT a.*, b.zone AS z FROM meters a LEFT JOIN meters b ON a.size = b.size) m ON m.meter = t.meter AND z "
      "IS NOT NULL|"
      "t @J (VALUES ('m0', 'on', 2, 0.5), ('m2', NULL, 1, 1.25), ('m2', 'x', NULL, 3)) m(meter, zone, size, share) ON "
      "m.meter = t.meter"}},
    {'M',
     {"| AND m.size > 3| AND n < m.size| AND m.zone <> state| AND n BETWEEN m.size - 5 AND m.size| AND kw >= m.share"}},
    {'V',  // When a price holds.
     {"ts >= since AND ts < until|ts BETWEEN since AND until|since < ts AND (until IS NULL OR until >= ts)|ts >= since|"
      "ts < until AND ts >= since AND price > kw|ts >= since AND ts < coalesce(until, '2030-01-01')"}},
    {'W',
     {"| WHERE m.size > 2| WHERE m.zone IS NULL| WHERE kw > m.share| WHERE ts >= '2024-10-27' AND m.zone <> 'off'"}},
    {'y',  // Windows over whole series.
     {"row_number() OVER w|sum(@d) OVER w|@g OVER (PARTITION BY meter)|rank() OVER (PARTITION BY @k, meter ORDER BY "
      "n@o)|"
      "lag(@i, 300) OVER w|max(kw) OVER (w RANGE INTERVAL '3 hours' PRECEDING)|{locf(kw)~last_value(kw IGNORE NULLS)} "
      "OVER w"}},
    {'Z',
     {"|AND ts >= '2024-10-27'|AND ts::DATE = '2024-10-27'|AND hour(ts) < 9|AND meter <> 'm1'|AND ts < '2024-10-27 "
      "05:00'"}},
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
      "AS b ON b.node = a.node AND a.meter < b.meter GROUP BY 1 ORDER BY 1|"
      "SELECT m.zone, count(*), sum(kw * m.share), max(m.size + n), count(DISTINCT t.meter) FROM @L@W GROUP BY ALL "
      "ORDER BY 1|"
      "SELECT t.meter, ts, m.zone, m.size, m.share FROM @L@W ORDER BY 4@o, 1, 2, 3, 5 LIMIT 50|"
      "SELECT m.size, count(*), sum(kw * price), min(since) FROM @L @J prices p ON p.zone = m.zone AND @V@W GROUP BY 1 "
      "ORDER BY 1|"
      "SELECT t.meter, count(*), sum(price) FROM prices, t WHERE @V GROUP BY 1 ORDER BY 1|"
      "SELECT zone, count(*), sum(x) FROM meters @J (SELECT meter, @e AS x FROM t@w GROUP BY 1) USING (meter) GROUP BY "
      "1 ORDER BY 1|"
      "SELECT meter, @u AS a, @e AS b FROM t@w GROUP BY ALL HAVING count(*) > 1 ORDER BY b@o, meter, a@l|"
      "SELECT @K, count(c), max(c), min(d) FROM (SELECT meter, @u AS ts, @k AS a, @y AS c, @y AS d FROM t@w "
      "WINDOW w AS (PARTITION BY meter ORDER BY ts)) GROUP BY 1 ORDER BY 1|"
      "SELECT * FROM (SELECT meter, ts, @y AS c FROM t@w WINDOW w AS (PARTITION BY meter ORDER BY ts)) WHERE c = c "
      "ORDER BY c@o, meter, ts@l|"
      "SELECT DISTINCT ON (meter) meter, ts, @v FROM t@w ORDER BY meter, kw@o, ts|"
      "SELECT @s AS a, @e AS b FROM t@w GROUP BY 1 UNION ALL SELECT zone, size FROM meters UNION ALL SELECT 'z', NULL "
      "ORDER BY 1@o, 2@l|"
      "SELECT count(*), max(b) FROM (SELECT @s AS a, n AS b FROM t@w UNION SELECT meter, @i FROM t@w)|"
      "SELECT meter, run, count(*) FROM (SELECT meter, {conditional_change_event(ok)~count_if(ok IS DISTINCT FROM p "
      "AND r > 1)} OVER w AS run "
      "FROM (SELECT *, lag(ok) OVER v AS p, row_number() OVER v AS r FROM t@w WINDOW v AS (PARTITION BY meter ORDER BY "
      "ts)) "
      "WINDOW w AS (PARTITION BY meter ORDER BY ts)) GROUP BY ALL ORDER BY 1, 2|"
      "SELECT @K, {delta(counter_agg(ts, kwh))~sum(step)} FROM (SELECT *, node AS a, ok AS c{~, kwh - lag(kwh, 1, kwh) "
      "OVER "
      "(PARTITION BY meter ORDER BY ts) AS step} FROM t WHERE kwh IS NOT NULL) WHERE true @Z GROUP BY 1 ORDER BY 1|"
      "SELECT meter, {integral(time_weight('Linear', ts, volts)), integral(time_weight('LOCF', ts, volts, '1 hour'))~"
      "sum(if(alike, (volts + next) / 2 * span, 0)), sum(if(alike AND span <= 3600, volts * span, 0))} FROM (SELECT "
      "*{~, "
      "lead(volts) OVER w AS next, lead(epoch(ts)) OVER w - epoch(ts) AS span, lead(hour(ts)) OVER w = hour(ts) AS "
      "alike} FROM t "
      "WHERE volts IS NOT NULL AND @b WINDOW w AS (PARTITION BY meter ORDER BY ts) LIMIT 99999) GROUP BY meter, "
      "hour(ts) ORDER BY meter, hour(ts)|"
      "WITH u AS (SELECT * FROM t WHERE ts >= '2024-10-26 20:00:00Z' AND ts < '2024-10-27 08:00:00Z' AND @b) "
      "{SELECT meter, time_bucket_gapfill('1 hour', ts, '2024-10-26 20:00Z', '2024-10-27 08:00Z') AS h, max(kw), "
      "locf(max(kw)) FROM u GROUP BY 1, 2~"
      "SELECT meter, h, x, last_value(x IGNORE NULLS) OVER (PARTITION BY meter ORDER BY h) FROM (SELECT DISTINCT meter "
      "FROM u) CROSS JOIN "
      "(SELECT to_timestamp(1729972800 + 3600 * i) AS h FROM range(12) r(i)) LEFT JOIN (SELECT meter, "
      "time_bucket(INTERVAL '1 hour', ts) AS h, "
      "max(kw) AS x FROM u GROUP BY ALL) USING (meter, h)} ORDER BY 1, 2"}},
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
          {"state", Type::text},
          {"kwh"}};
}

std::vector<Row> random_rows(Random& random) {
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
                      or_null(decimal(random, 1000 * i, 1000 * i + 400, 1000)), fmt::format("n{}", meter % 4)});
    }
  }
  return rows;
}

std::vector<RandomReference> random_references(Random& random) {
  RandomReference meters{"meters",
                         {{"meter", Type::text}, {"zone", Type::text}, {"size", Type::integer}, {"share"}},
                         "{meter: 'VARCHAR', zone: 'VARCHAR', size: 'BIGINT', share: 'DECIMAL(3,1)'}"};
  RandomReference prices{"prices",
                         {{"zone", Type::text}, {"since", Type::timestamp}, {"until", Type::timestamp}, {"price"}},
                         "{zone: 'VARCHAR', since: 'TIMESTAMPTZ', until: 'TIMESTAMPTZ', price: 'DECIMAL(5,3)'}"};
  const auto or_null = [&](std::string cell) { return between(random, 1, 8) == 1 ? "" : std::move(cell); };
  const auto hour = [](std::int64_t hours) { return timestamp_text((kStart + 3600 * hours) * kNanosPerSecond); };
  for (int i = 0; i < 16; ++i) {
    meters.rows.push_back({or_null(fmt::format("m{}", i < 3 ? i : between(random, 0, i % 2 == 0 ? 3 : 40))),
                           or_null(one_of(random, "on|off|Ärger|x")), or_null(std::to_string(between(random, -2, 12))),
                           or_null(decimal(random, -4, 40, 10))});
    const std::int64_t since = between(random, -2, 24);
    prices.rows.push_back({or_null(one_of(random, "on|off|x")), or_null(hour(since)),
                           or_null(hour(since + between(random, -1, 6))), or_null(decimal(random, 0, 3000, 1000))});
  }
  return {meters, prices};
}

RandomQuery random_query(Random& random, bool utc) {
  RandomQuery query;
  char within = '}';
  for (const char letter : expand(random, "@q", 2, utc)) {
    if (letter == '{' || letter == '~' || letter == '}') {
      within = letter;
      continue;
    }
    if (within != '~') query.ours += letter;
    if (within != '{') query.theirs += letter;
  }
  return query;
}

}  // namespace gridfold::test
