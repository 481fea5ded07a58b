#include "agent/kinds/clustering/centres.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "agent/columns/simd.hpp"

namespace gridfold::clustering {
namespace {

constexpr int kStarts = 4;
constexpr int kIterationsPerStart = 8;
constexpr double kFar = 1e300;  // Beyond any distance, and any squared one.

using LaneSums = std::array<double, CentreSet::kLanes>;
static_assert(CentreSet::kLanes == 2 * kRealLanes);

GRIDFOLD_KERNEL void sum_squares(const double* curve, std::size_t points, const double* lanes, LaneSums& sums) {
  Reals low{};
  Reals high{};
  for (std::size_t point = 0; point < points; ++point, lanes += CentreSet::kLanes) {
    Reals first;
    Reals second;
    std::memcpy(&first, lanes, sizeof first);
    std::memcpy(&second, lanes + kRealLanes, sizeof second);
    first -= curve[point];
    second -= curve[point];
    low += first * first;
    high += second * second;
  }
  std::memcpy(sums.data(), &low, sizeof low);
  std::memcpy(sums.data() + kRealLanes, &high, sizeof high);
}

// Each next centre is drawn with odds in proportion to its squared distance from those so far.
Curves draw_centres(const Curves& sample, std::size_t clusters, std::mt19937_64& random) {
  Curves centres{sample.points};
  std::vector<double> odds(sample.size(), 1);
  while (centres.size() < clusters) {
    double left = std::ldexp(static_cast<double>(random()), -64) * std::accumulate(odds.begin(), odds.end(), 0.0);
    std::size_t drawn = 0;
    for (; drawn + 1 < odds.size() && left >= odds[drawn]; ++drawn) left -= odds[drawn];
    if (centres.size() == 0) std::ranges::fill(odds, kFar);
    centres.push_back(sample[drawn]);
    for (std::size_t i = 0; i < odds.size(); ++i)
      odds[i] = std::min(odds[i], squared_distance(sample[i], sample[drawn]));
  }
  return centres;
}

// One iteration of k-means. Gives the cost of the centres as they were.
double move_to_means(const Curves& sample, Curves& centres) {
  const CentreSet set(centres, 0, centres.size());
  std::vector<double> counts(centres.size());
  double cost = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const auto [cluster, squared] = set.nearest(sample[i]);
    cost += squared;
    const double count = ++counts[cluster];
    const std::span<double> mean = centres.edit(cluster);
    for (std::size_t point = 0; point < mean.size(); ++point) mean[point] += (sample[i][point] - mean[point]) / count;
  }
  return cost;
}

class MedoidSearch {
 public:
  explicit MedoidSearch(const Curves& sample) : size_(sample.size()), distances_(size_ * size_), near_(size_) {
    const CentreSet all(sample, 0, size_);
    for (std::size_t i = 0; i < size_; ++i)
      all.add_distances(sample[i], std::span(distances_).subspan(i * size_, size_));
  }

  [[nodiscard]] const std::vector<std::size_t>& medoids() const { return medoids_; }

  void add_best() {
    std::pair best(std::numeric_limits<double>::infinity(), std::size_t{0});
    for (std::size_t candidate = 0; candidate < size_; ++candidate) {
      if (std::ranges::count(medoids_, candidate) > 0) continue;
      double cost = 0;
      for (std::size_t i = 0; i < size_; ++i) cost += std::min(near_[i].first, distance(candidate, i));
      best = std::min(best, {cost, candidate});
    }
    medoids_.push_back(best.second);
    find_nearest();
  }

  // Weighs a candidate against all medoids in one pass, as FastPAM does (Schubert and Rousseeuw, 2019).
  bool swap_best() {
    double least = 0;
    for (const Near& near : near_) least += near.first * (1 - kLeastGain);
    std::vector<std::size_t> best = medoids_;
    for (std::size_t candidate = 0; candidate < size_; ++candidate) {
      double kept = 0;
      std::vector<double> losses(medoids_.size());
      for (std::size_t i = 0; i < size_; ++i) {
        const double with_all = std::min(near_[i].first, distance(candidate, i));
        kept += with_all;
        losses[near_[i].medoid] += std::min(near_[i].second, distance(candidate, i)) - with_all;
      }
      const auto loss = std::ranges::min_element(losses);
      if (!(kept + *loss < least)) continue;
      least = kept + *loss;
      best = medoids_;
      best[static_cast<std::size_t>(loss - losses.begin())] = candidate;
    }
    if (best == medoids_) return false;
    medoids_ = std::move(best);
    find_nearest();
    return true;
  }

 private:
  // The distances of a curve to its nearest two medoids, and which is the nearest.
  struct Near {
    double first = kFar;
    double second = kFar;
    std::size_t medoid = 0;
  };

  [[nodiscard]] double distance(std::size_t a, std::size_t b) const { return distances_[a * size_ + b]; }

  void find_nearest() {
    std::ranges::fill(near_, Near());
    for (std::size_t medoid = 0; medoid < medoids_.size(); ++medoid) {
      for (std::size_t i = 0; i < size_; ++i) {
        Near& near = near_[i];
        const double away = distance(medoids_[medoid], i);
        near = away < near.first ? Near{away, near.first, medoid}
                                 : Near{near.first, std::min(near.second, away), near.medoid};
      }
    }
  }

  std::size_t size_;
  std::vector<double> distances_;
  std::vector<Near> near_;
  std::vector<std::size_t> medoids_;
};

}  // namespace

double squared_distance(Curve a, Curve b) {
  double sum = 0;
  for (std::size_t point = 0; point < a.size(); ++point) sum += (a[point] - b[point]) * (a[point] - b[point]);
  return sum;
}

CentreSet::CentreSet(const Curves& curves, std::size_t first, std::size_t count)
    : count_(count), lanes_((count + kLanes - 1) / kLanes * kLanes * curves.points) {
  for (std::size_t centre = 0; centre < count; ++centre) {
    for (std::size_t point = 0; point < curves.points; ++point) {
      lanes_[(centre / kLanes * curves.points + point) * kLanes + centre % kLanes] = curves[first + centre][point];
    }
  }
}

CentreSet::Nearest CentreSet::nearest(Curve curve) const {
  Nearest best{0, kFar};
  LaneSums sums;
  for (std::size_t centre = 0; centre < count_; ++centre) {
    if (centre % kLanes == 0) sum_squares(curve.data(), curve.size(), &lanes_[centre * curve.size()], sums);
    if (sums[centre % kLanes] < best.squared) best = {centre, sums[centre % kLanes]};
  }
  return best;
}

void CentreSet::add_distances(Curve curve, std::span<double> sums) const {
  LaneSums squares;
  for (std::size_t centre = 0; centre < count_; ++centre) {
    if (centre % kLanes == 0) sum_squares(curve.data(), curve.size(), &lanes_[centre * curve.size()], squares);
    sums[centre] += std::sqrt(squares[centre % kLanes]);
  }
}

Curves starting_means(const Curves& sample, std::size_t clusters, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Curves best;
  double least = 0;
  for (int start = 0; start < kStarts; ++start) {
    Curves centres = draw_centres(sample, clusters, random);
    double cost = 0;
    for (int iteration = 0; iteration < kIterationsPerStart; ++iteration) cost = move_to_means(sample, centres);
    if (start > 0 && !(cost < least * (1 - kLeastGain))) continue;
    least = cost;
    best = std::move(centres);
  }
  return best;
}

std::vector<std::size_t> swap_medoids(const Curves& sample, std::size_t clusters) {
  MedoidSearch search(sample);
  while (search.medoids().size() < clusters) search.add_best();
  while (search.swap_best()) {
  }
  return search.medoids();
}

}  // namespace gridfold::clustering
