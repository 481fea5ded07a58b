// The arithmetic of clustering: distances to centres, and the clustering of a sample that fits in memory.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace gridfold::clustering {

using Curve = std::span<const double>;

// Curves of equal length, one after another.
struct Curves {
  std::size_t points = 1;
  std::vector<double> values;

  [[nodiscard]] std::size_t size() const { return values.size() / points; }
  [[nodiscard]] Curve operator[](std::size_t index) const { return std::span(values).subspan(index * points, points); }
  [[nodiscard]] std::span<double> edit(std::size_t index) { return std::span(values).subspan(index * points, points); }
  void push_back(Curve curve) { values.insert(values.end(), curve.begin(), curve.end()); }
};

[[nodiscard]] double squared_distance(Curve a, Curve b);

// Centres laid out so that a curve is measured against several at once. Each distance is summed point by point, and so
// is the same on every processor.
class CentreSet {
 public:
  static constexpr std::size_t kLanes = 8;

  // `count` of the curves, from `first` on.
  CentreSet(const Curves& curves, std::size_t first, std::size_t count);

  struct Nearest {
    std::size_t index = 0;  // The first of equals.
    double squared = 0;
  };
  [[nodiscard]] Nearest nearest(Curve curve) const;

  // Adds the distance to each centre to its place in `sums`.
  void add_distances(Curve curve, std::span<double> sums) const;

 private:
  std::size_t count_;
  std::vector<double> lanes_;  // By groups of kLanes centres, then by point, then by centre.
};

// In both, the sample has at least `clusters` curves.

// The best of a few runs of k-means on the sample, each from a start by k-means++ (Arthur and Vassilvitskii, 2007).
[[nodiscard]] Curves starting_means(const Curves& sample, std::size_t clusters, std::uint64_t seed);

// The medoids that PAM's BUILD and SWAP find (Kaufman and Rousseeuw, 1990), as places in the sample.
[[nodiscard]] std::vector<std::size_t> swap_medoids(const Curves& sample, std::size_t clusters);

// A smaller share of a cost may be no more than the order in which it was summed.
inline constexpr double kLeastGain = 1e-9;

}  // namespace gridfold::clustering
