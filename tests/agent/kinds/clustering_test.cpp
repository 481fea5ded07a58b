#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <numeric>
#include <random>

#include "agent/columns/calendar.hpp"
#include "tests/agent/kinds/paper_fleet.hpp"

namespace gridfold::test {
namespace {

constexpr std::int64_t kHalfHour = kNanosPerDay / 48;
constexpr std::int64_t kNewYear = 19'723 * kNanosPerDay;  // 2024.

using Point = std::vector<double>;
using Points = std::vector<Point>;

double apart(const Point& a, const Point& b) {
  double sum = 0;
  const double* other = b.data();
  for (const double *value = a.data(), *end = value + a.size(); value != end; ++value, ++other)
    sum += (*value - *other) * (*value - *other);
  return std::sqrt(sum);
}

std::pair<double, std::size_t> nearest_of(const Points& centres, const Point& point) {
  std::pair best(HUGE_VAL, std::size_t{0});
  for (std::size_t i = 0; i < centres.size(); ++i) best = std::min(best, {apart(centres[i], point), i});
  return best;
}

Points centres_in(const Sheet& sheet) {
  Points centres(sheet.size());
  for (const Column* point = &sheet["00:00"]; point <= &sheet.rows.columns.back(); ++point) {
    for (std::size_t row = 0; row < sheet.size(); ++row) centres[row].push_back(point->reals[row]);
  }
  return centres;
}

double cost_in(const Sheet& sheet) {
  return std::accumulate(sheet["cost"].reals.begin(), sheet["cost"].reals.end(), 0.0);
}

// The days of UTC that have all their half hours.
Points whole_days(const std::vector<Reading>& readings) {
  Points days;
  for (std::size_t first = 0; first + 48 <= readings.size(); ++first) {
    const Reading& last = readings[first + 47];
    if (readings[first].ts % kNanosPerDay != 0 || last.meter != readings[first].meter ||
        last.ts != readings[first].ts + 47 * kHalfHour)
      continue;
    days.emplace_back();
    for (std::size_t i = first; i < first + 48; ++i) days.back().push_back(readings[i].v);
  }
  return days;
}

// Lloyd's algorithm as textbooks have it. Gives the clusters' sizes.
std::vector<std::int64_t> lloyd(const Points& days, Points& centres, int iterations) {
  for (;; --iterations) {
    Points sums(centres.size(), Point(48));
    std::vector<std::int64_t> sizes(centres.size());
    for (const Point& day : days) {
      const std::size_t cluster = nearest_of(centres, day).second;
      ++sizes[cluster];
      for (std::size_t i = 0; i < 48; ++i) sums[cluster][i] += day[i];
    }
    for (std::size_t cluster = 0; cluster < sums.size(); ++cluster) {
      for (double& sum : sums[cluster]) sum /= static_cast<double>(sizes[cluster]);
    }
    if (iterations == 0 || sums == centres) return sizes;
    centres = sums;
  }
}

void check_against_lloyd(PaperFleet fleet, const Points& days, const std::string& clusters, int iterations) {
  GivenOptions::Values options{{"clusters", {clusters}}, {"max-gap", {"0"}}, {"iterations", {"0"}}};
  Points expected = centres_in(must(fleet.run(kKMeansKind, options)));
  const std::vector<std::int64_t> sizes = lloyd(days, expected, iterations);
  options["iterations"] = {std::to_string(iterations)};
  const Sheet sheet = must(fleet.run(kKMeansKind, options));
  const Points centres = centres_in(sheet);
  REQUIRE(centres.size() == expected.size());
  for (std::size_t cluster = 0; cluster < expected.size(); ++cluster) {
    const auto [distance, row] = nearest_of(centres, expected[cluster]);
    CHECK(distance < 1e-8);
    CHECK(sheet["days"].integers[row] == sizes[cluster]);
  }
}

// PAM by trying every swap in full, until none lowers the cost.
double textbook_pam_cost(const Points& days, std::size_t clusters) {
  std::vector<Point> distances(days.size(), Point(days.size()));
  for (std::size_t i = 0; i < days.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) distances[i][j] = distances[j][i] = apart(days[i], days[j]);
  }
  std::vector<const double*> medoids;
  for (std::size_t i = 0; i < clusters; ++i) medoids.push_back(distances[i].data());
  double least = HUGE_VAL;
  for (std::size_t turn = 0, idle = 0; idle < clusters; ++turn, ++idle) {
    const double*& medoid = medoids[turn % clusters];
    Point others(days.size(), HUGE_VAL);
    for (const double* other : medoids) {
      for (std::size_t i = 0; other != medoid && i < days.size(); ++i) others[i] = std::min(others[i], other[i]);
    }
    for (const Point& candidate : distances) {
      double cost = 0;
      for (const double *own = candidate.data(), *end = own + days.size(), *rest = others.data(); own != end;
           ++own, ++rest) {
        cost += *own < *rest ? *own : *rest;
      }
      if (cost >= least) continue;
      least = cost;
      medoid = candidate.data();
      idle = 0;
    }
  }
  return least;
}

// Meter m has its peak at one of three times of day, by m % 3, and a size of its own.
std::vector<Reading> homes(int meters, int days) {
  std::mt19937 random(7);
  std::vector<Reading> readings;
  for (int meter = 0; meter < meters; ++meter) {
    for (int half = 0; half < 48 * days; ++half) {
      const double peak = std::abs(half % 48 - 12 * (1 + meter % 3)) < 4 ? 2 : 0;
      const double kwh = (peak + static_cast<double>(random() % 1000) / 1000) * (1 + meter / 10.0);
      readings.push_back({fmt::format("m{:02}", meter), kNewYear + half * kHalfHour, std::round(kwh * 1000) / 1000});
    }
  }
  return readings;
}

std::vector<Reading> london(const std::filesystem::path& folder, std::size_t most_each) {
  std::vector<Reading> readings;
  for (int home = 3; home <= 23; ++home) {
    std::ifstream file(folder / fmt::format("MAC{:06}.csv", home));
    std::string line;
    std::getline(file, line);
    for (std::size_t count = 0; count < most_each && std::getline(file, line); ++count) {
      readings.push_back(
          {line.substr(0, 9), parse_iso_stamp(line.substr(10, 19)).value().local, std::stod(line.substr(30))});
    }
  }
  return readings;
}

bool same_cells(const Sheet& a, const Sheet& b) {
  return std::ranges::equal(a.rows.columns, b.rows.columns, {}, encode_column, encode_column);
}

}  // namespace

TEST_CASE("k-means equals a plain version from the same start") {
  const std::vector<Reading> readings = homes(12, 20);
  check_against_lloyd({readings, 3, 2000}, whole_days(readings), "9", 100);
}

TEST_CASE("k-means on the London households equals a plain version from the same start") {
  const auto folder = shared_data("meters/lcl_2013");
  if (!folder) return;
  const std::vector<Reading> readings = london(*folder, std::size_t{48} * 100);
  check_against_lloyd({readings, 4, 20'000}, whole_days(readings), "5", 10);
}

TEST_CASE("CLARA and PAM are within 5% of textbook PAM on a sample of the London households") {
  const auto folder = shared_data("meters/lcl_2013");
  if (!folder) return;
  const std::vector<Reading> readings = london(*folder, std::size_t{48} * 45);
  const Points days = whole_days(readings);
  const double best = textbook_pam_cost(days, 5);
  for (const JobKind* kind : {&kClaraKind, &kPamKind}) {
    const Sheet sheet = must(PaperFleet(readings, 3, 5000).run(*kind, {{"clusters", {"5"}}, {"max-gap", {"0"}}}));
    const Points medoids = centres_in(sheet);
    double cost = 0;
    for (const Point& day : days) cost += nearest_of(medoids, day).first;
    for (const Point& medoid : medoids) CHECK(nearest_of(days, medoid).first < 1e-8);
    CHECK(cost_in(sheet) == doctest::Approx(cost));
    MESSAGE(fmt::format("{} on {} days costs {:.4f} of textbook PAM", kind->name, days.size(), cost / best));
    CHECK(cost < 1.05 * best);
  }
}

TEST_CASE("the answer is the same wherever splits and nodes cut the days, and under any memory cap") {
  std::vector<Reading> readings = homes(9, 50);
  std::mt19937 random(3);
  std::erase_if(readings, [&](const Reading&) { return random() % 8 == 0; });
  PaperFleet together(readings, 1, 100'000);
  PaperFleet scattered(readings, 4, 700);
  PaperFleet crumbled(readings, 1, 60);
  crumbled.disjoint = false;
  crumbled.memory_bytes = 200'000;
  const std::vector<std::pair<const JobKind*, std::string>> jobs{
      {&kKMeansKind, "centres"}, {&kKMeansKind, "meters"}, {&kPamKind, "centres"}, {&kClaraKind, "days"}};
  for (const auto& [kind, view] : jobs) {
    INFO(fmt::format("{} --show {}", kind->name, view));
    const GivenOptions::Values options{
        {"clusters", {"4"}}, {"normalise", {"true"}}, {"max-gap", {"60"}}, {"show", {view}}};
    const Sheet expected = must(together.run(*kind, options));
    CHECK(same_cells(must(scattered.run(*kind, options)), expected));
    CHECK(same_cells(must(crumbled.run(*kind, options)), expected));
  }
}

TEST_CASE("normalised, meters of one shape and any size share a cluster") {
  for (const JobKind* kind : {&kKMeansKind, &kPamKind, &kClaraKind}) {
    const Sheet sheet = must(PaperFleet(homes(30, 3), 1, 999)
                                 .run(*kind, {{"clusters", {"3"}}, {"normalise", {"true"}}, {"show", {"meters"}}}));
    REQUIRE(sheet.size() == 30);
    const std::vector<std::int64_t>& cluster = sheet["cluster"].integers;
    CHECK(std::is_permutation(cluster.begin(), cluster.begin() + 3, std::vector{1, 2, 3}.begin()));
    CHECK(std::equal(cluster.begin() + 3, cluster.end(), cluster.begin()));
    CHECK(sheet["days_in_cluster"].integers == std::vector<std::int64_t>(30, 3));
  }
}

TEST_CASE("days follow the local clock through its changes, and only short gaps are filled") {
  const auto curve_from = [](const std::string& midnight, int halves, int gap) {
    const Stamp stamp = parse_iso_stamp(midnight).value();
    std::vector<Reading> readings;
    for (int half = 0; half < halves; ++half) {
      if (half < 20 || half >= 20 + gap)
        readings.push_back({"m", stamp.local - *stamp.offset + half * kHalfHour, 1.0 * half});
    }
    PaperFleet fleet(readings, 2, 9);
    fleet.table.zone = "Europe/Berlin";
    return fleet.run(kClaraKind, {{"clusters", {"1"}}});
  };
  const Sheet spring = must(curve_from("2024-03-31T00:00+01:00", 46, 4));
  CHECK(spring["day"].integers[0] == parse_iso_stamp("2024-03-30T23:00")->local);
  CHECK(spring["01:30"].reals[0] == 3);
  CHECK(spring["02:00"].reals[0] == doctest::Approx(3 + 1.0 / 3));
  CHECK(spring["03:00"].reals[0] == 4);
  CHECK(spring["12:00"].reals[0] == 22);
  const Sheet autumn = must(curve_from("2024-10-27T00:00+02:00", 50, 0));
  CHECK(autumn["02:00"].reals[0] == (4 + 6) / 2);
  CHECK(autumn["23:30"].reals[0] == 49);
  CHECK_CONTAINS(must_fail(curve_from("2024-06-01T00:00+02:00", 48, 5)).message, "has 0 days");
}

TEST_CASE("only k-means from means keeps single days on their nodes") {
  PaperFleet fleet(homes(6, 20), 1, 5000);
  for (const JobKind* kind : {&kKMeansKind, &kPamKind, &kClaraKind}) {
    must(fleet.run(*kind));
    CHECK(fleet.sent_readings);
  }
  const GivenOptions::Values from_means{{"start", {"means"}}, {"clusters", {"2"}}, {"show", {"meters"}}};
  must(fleet.run(kKMeansKind, from_means));
  CHECK(!fleet.sent_readings);
  std::vector<Reading> with_outlier = homes(6, 20);
  with_outlier[100].v = 1e6;
  for (PaperFleet revealing : {PaperFleet(homes(6, 20), 2, 100), PaperFleet(with_outlier, 1, 5000)}) {
    must(revealing.run(kKMeansKind, from_means));
    CHECK(revealing.sent_readings);
  }
}

TEST_CASE("equal days leave the spare clusters empty") {
  std::vector<Reading> readings = homes(2, 5);
  for (Reading& reading : readings) reading.v = 1;
  for (const JobKind* kind : {&kKMeansKind, &kPamKind, &kClaraKind}) {
    CHECK(must(PaperFleet(readings, 1, 999).run(*kind, {{"clusters", {"3"}}}))["days"].integers ==
          std::vector<std::int64_t>{10, 0, 0});
  }
}

}  // namespace gridfold::test
