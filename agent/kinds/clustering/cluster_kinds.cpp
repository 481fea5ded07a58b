// `kmeans`, `pam` and `clara`: clusters of the daily curves of a table's series.
#include <algorithm>
#include <array>

#include "agent/kinds/clustering/cluster_views.hpp"
#include "agent/kinds/series_input.hpp"
#include "schema/text.hpp"

namespace gridfold::clustering {
namespace {

constexpr std::size_t kMeansSampleDays = 1000;
constexpr std::size_t kMedoidsSampleDays = 400;  // SWAP holds their distances to each other.
static_assert(kMedoidsSampleDays >= 40 + std::size_t{2} * kMaxClusters, "what CLARA's authors ask for");

struct Settings {
  std::uint32_t iterations = 0;
  std::uint64_t seed = 0;
  bool starts_from_means = false;
};

void put_means(const Tally& tally, Centres& means) {
  for (std::size_t cluster = 0; cluster < means.centres.size(); ++cluster) {
    tally.put_mean(cluster, means.centres.edit(cluster));
    means.are_readings = means.are_readings || tally.numbers[cluster][kDays] == 1;
  }
}

Result<Centres> first_means(ClusterRounds& rounds, const Settings& settings) {
  if (!settings.starts_from_means) {
    GRIDFOLD_ASSIGN(const DayList sample, rounds.sample(kMeansSampleDays));
    return Centres{starting_means(sample.curves, rounds.clusters(), settings.seed)};
  }
  GRIDFOLD_ASSIGN(const Tally dealt, rounds.tally({}, settings.iterations + 1));
  Centres start{.centres = {rounds.shape().points, std::vector<double>(rounds.clusters() * rounds.shape().points)},
                .are_readings = false};
  put_means(dealt, start);
  double days = 0;
  for (std::size_t cluster = 0; cluster < rounds.clusters(); ++cluster) {
    days += dealt.numbers[cluster][kDays];
  }
  GRIDFOLD_TRY(rounds.check_enough(days));
  return start;
}

// Lloyd's algorithm, until no day changes its cluster.
Result<Clusters> k_means(ClusterRounds& rounds, const Settings& settings) {
  GRIDFOLD_ASSIGN(Centres means, first_means(rounds, settings));
  std::vector<double> marks;
  for (std::uint32_t left = settings.iterations;; --left) {
    GRIDFOLD_ASSIGN(const Tally tally, rounds.tally(means, left));
    const std::vector<double> before = std::exchange(marks, {});
    for (std::size_t cluster = 0; cluster < rounds.clusters(); ++cluster)
      marks.push_back(tally.numbers[cluster][kMark]);
    if (left == 0 || marks == before) return Clusters{std::move(means), tally.numbers};
    put_means(tally, means);
  }
}

// Adds the medoids of up to kMedoidsSampleDays of the sample, from `first` on.
void add_medoids(const DayList& sample, std::size_t first, std::size_t clusters, DayList& medoids) {
  Curves part{sample.curves.points};
  for (std::size_t day = first; day < std::min(sample.size(), first + kMedoidsSampleDays); ++day)
    part.push_back(sample.curves[day]);
  for (const std::size_t medoid : swap_medoids(part, clusters)) medoids.push_back(sample, first + medoid);
}

// The place of the candidate that costs its cluster least, or kNominees where none beats the medoid.
std::size_t best_candidate(Curve tally) {
  std::size_t best = kNominees;
  double least = tally[kCost];
  for (std::size_t candidate = 0; candidate < kNominees; ++candidate) {
    const double cost = tally.last(kNominees)[candidate];
    if (!(cost < least * (1 - kLeastGain))) continue;
    best = candidate;
    least = cost;
  }
  return best;
}

// Each round assigns the days to their nearest medoids, and weighs a few candidates to re-centre each cluster. To weigh
// all its days would take each to every node. So a round also steps toward the cluster's geometric median, as in
// Weiszfeld's method, and nominates the days nearest to that for the next.
Result<Clusters> pam(ClusterRounds& rounds, const Settings& settings) {
  GRIDFOLD_ASSIGN(const DayList sample, rounds.sample(kMedoidsSampleDays));
  DayList medoids = rounds.no_days();
  add_medoids(sample, 0, rounds.clusters(), medoids);
  Curves medians = medoids.curves;
  DayList candidates = rounds.no_days();
  for (std::size_t i = 0; i < rounds.clusters() * kNominees; ++i) candidates.push_back(medoids, i / kNominees);

  std::int64_t mark = -1;  // Of the candidates.
  for (std::uint32_t left = settings.iterations;; --left) {
    GRIDFOLD_ASSIGN(const Tally tally, rounds.tally({medoids.curves, medians, candidates.curves}, left));
    const DayList weighed = std::exchange(candidates, rounds.no_days());
    const std::int64_t weighed_mark = std::exchange(mark, 0);
    DayList next = rounds.no_days();
    for (std::size_t cluster = 0; cluster < rounds.clusters(); ++cluster) {
      const std::size_t best = best_candidate(tally.numbers[cluster]);
      best < kNominees ? next.push_back(weighed, cluster * kNominees + best) : next.push_back(medoids, cluster);
      tally.put_mean(cluster, medians.edit(cluster));
      const DayList& nominees = tally.nominees[cluster];
      for (std::size_t i = 0; i < kNominees; ++i) {
        i < nominees.size() ? candidates.push_back(nominees, i) : candidates.push_back(next, cluster);
        if (i < nominees.size()) mark += DayRow::of(nominees.rows, i).rank & kMarkMask;
      }
    }
    if (left == 0 || (next.curves.values == medoids.curves.values && mark == weighed_mark)) {
      return Clusters{{medoids.curves}, tally.numbers, medoids.rows};
    }
    medoids = std::move(next);
    std::ranges::transform(medians.values, medians.values.begin(), settled);
  }
}

// Finds the medoids of several samples, and scores them all on all the days in one round.
Result<Clusters> clara(ClusterRounds& rounds, const Settings& /*settings*/) {
  GRIDFOLD_ASSIGN(const DayList sample, rounds.sample(kMaxCentreSets * kMedoidsSampleDays));
  const std::size_t spare = sample.size() - std::min(sample.size(), kMedoidsSampleDays);
  const std::size_t sets = spare == 0 ? 1 : kMaxCentreSets;
  DayList medoids = rounds.no_days();
  for (std::size_t set = 0; set < sets; ++set)
    add_medoids(sample, spare * set / (kMaxCentreSets - 1), rounds.clusters(), medoids);
  GRIDFOLD_ASSIGN(const Tally tally, rounds.tally({medoids.curves}, 0));

  Clusters best;
  double least = 0;
  for (std::size_t first = 0; first < medoids.size(); first += rounds.clusters()) {
    DayList days = rounds.no_days();
    Curves tallies{tally.numbers.points};
    double cost = 0;
    for (std::size_t centre = first; centre < first + rounds.clusters(); ++centre) {
      days.push_back(medoids, centre);
      tallies.push_back(tally.numbers[centre]);
      cost += tally.numbers[centre][kCost];
    }
    if (first > 0 && !(cost < least * (1 - kLeastGain))) continue;
    least = cost;
    best = {{std::move(days.curves)}, std::move(tallies), std::move(days.rows)};
  }
  return best;
}

// The place of the option's value among `choices`, of which the first is the default.
Result<std::size_t> choice(const GivenOptions& options, std::string_view name,
                           const std::vector<std::string>& choices) {
  const std::string given = options.text(name, choices.front());
  const auto found = std::ranges::find(choices, given);
  if (found == choices.end())
    return fail(Errc::usage, "there is no --{} {}; {}", name, given, suggest(given, choices, "choices"));
  return static_cast<std::size_t>(found - choices.begin());
}

Result<DayShape> day_shape(const PlanRequest& request, std::string_view kind) {
  GRIDFOLD_ASSIGN(TableSchema source, numeric_source(request, kind));
  if (source.values.size() > 1) {
    std::vector<std::string> names(source.values.size());
    std::ranges::transform(source.values, names.begin(), &Field::name);
    return fail(Errc::usage, "table {} has the columns {}; choose one with --column", source.name, format_list(names));
  }
  GRIDFOLD_ASSIGN(const std::uint64_t points, request.options.whole("points", 48, 1, kMaxPoints));
  if (kMinutesPerDay % points != 0)
    return fail(Errc::usage, "--points must cut a day into whole minutes, as 24, 48 and 96 do");
  GRIDFOLD_ASSIGN(const std::uint64_t gap, request.options.whole("max-gap", 120, 0, kMinutesPerDay));
  return DayShape{std::move(source), static_cast<std::uint32_t>(points),
                  static_cast<std::uint32_t>(gap * points / kMinutesPerDay), request.options.flag("normalise")};
}

using Method = Result<Clusters> (*)(ClusterRounds& rounds, const Settings& settings);

Result<Planned> plan_clustering(const PlanRequest& request, std::string_view kind, Method method) {
  const GivenOptions& options = request.options;
  GRIDFOLD_ASSIGN(const DayShape shape, day_shape(request, kind));
  GRIDFOLD_ASSIGN(const std::uint64_t clusters, options.whole("clusters", 8, 1, kMaxClusters));
  GRIDFOLD_ASSIGN(const std::uint64_t iterations, options.whole("iterations", method == clara ? 0 : 100, 0, 100'000));
  GRIDFOLD_ASSIGN(const std::uint64_t seed, options.whole("seed", 1, 0, UINT64_MAX));
  GRIDFOLD_ASSIGN(const std::size_t start, choice(options, "start", {"sample", "means"}));
  GRIDFOLD_ASSIGN(const std::size_t view, choice(options, "show", {"centres", "meters", "days"}));
  const Settings settings{static_cast<std::uint32_t>(iterations), seed, start == 1};
  const wire::ClusterPlanT plan{.source = encode_schema(shape.source),
                                .points = shape.points,
                                .max_gap = shape.max_gap,
                                .normalise = shape.normalise,
                                .seed = seed,
                                .clusters = static_cast<std::uint32_t>(clusters),
                                .squared = method == k_means};
  const auto script = [=](Rounds& all) -> Result<RoundsAnswer> {
    ClusterRounds rounds(plan, shape, settings.iterations, all);
    GRIDFOLD_TRY(rounds.survey());
    GRIDFOLD_ASSIGN(const Clusters found, method(rounds, settings));
    return std::array{show_centres, show_meters, show_days}.at(view)(rounds, found);
  };
  return Planned{.zone = shape.source.zone, .rounds = script};
}

// CLARA takes all but the last two, and PAM all but the last.
constexpr std::array kClusterOptions{
    KindOption{"clusters", "K", "How many; by default 8"},
    KindOption{"column", "NAME", "The readings, where the table has several columns of numbers"},
    KindOption{"normalise", "", "Divide each day by its mean, so that only its shape counts"},
    KindOption{"points", "N", "The equal parts of a day; by default 48"},
    KindOption{"max-gap", "MINUTES", "Leave out a day with a longer gap; by default 120"},
    KindOption{"seed", "N", "Of the random choices; by default 1"},
    KindOption{"show", "ROWS", "centres (the default), meters or days"},
    KindOption{"iterations", "N", "Stop after N iterations; by default 100"},
    KindOption{"start", "HOW", "sample (the default), or means, for which no single day leaves its node"}};

}  // namespace
}  // namespace gridfold::clustering

namespace gridfold {

const JobKind kKMeansKind{
    .name = "kmeans",
    .plan =
        [](const PlanRequest& request) { return clustering::plan_clustering(request, "kmeans", clustering::k_means); },
    .load = clustering::load_round,
    .prepare = clustering::prepare_rounds,
    .summary = "Cluster daily curves around their means",
    .options = clustering::kClusterOptions};

const JobKind kPamKind{
    .name = "pam",
    .plan = [](const PlanRequest& request) { return clustering::plan_clustering(request, "pam", clustering::pam); },
    .load = clustering::load_round,
    .prepare = clustering::prepare_rounds,
    .summary = "Cluster daily curves around typical days",
    .options = std::span(clustering::kClusterOptions).first(clustering::kClusterOptions.size() - 1)};

const JobKind kClaraKind{
    .name = "clara",
    .plan = [](const PlanRequest& request) { return clustering::plan_clustering(request, "clara", clustering::clara); },
    .load = clustering::load_round,
    .prepare = clustering::prepare_rounds,
    .summary = "The same from samples, in three rounds",
    .options = std::span(clustering::kClusterOptions).first(clustering::kClusterOptions.size() - 2)};

}  // namespace gridfold
