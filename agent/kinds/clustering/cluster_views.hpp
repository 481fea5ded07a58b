// A finished clustering as a job's rows: its centres, each meter's cluster, or each day's.
#pragma once

#include "agent/kinds/clustering/cluster_rounds.hpp"

namespace gridfold::clustering {

struct Clusters {
  Centres centres;
  Curves tallies;  // Of those centres.
  Batch medoids;   // Their DayRows, unless they are means.
};

// Rounded to ten digits, beyond which a sum depends on the order of its terms, and so on where they were.
[[nodiscard]] double settled(double sum);

// All number the clusters from 1, the largest first.
[[nodiscard]] Result<RoundsAnswer> show_centres(ClusterRounds& rounds, const Clusters& clusters);
[[nodiscard]] Result<RoundsAnswer> show_meters(ClusterRounds& rounds, const Clusters& clusters);
[[nodiscard]] Result<RoundsAnswer> show_days(ClusterRounds& rounds, const Clusters& clusters);

}  // namespace gridfold::clustering
