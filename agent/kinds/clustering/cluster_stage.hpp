// One round of a clustering, on any node. clustering.fbs names the steps; each gives DayRows:
//
//   step     group               rank                key and day   numbers
//   spans    the series          its holder                        SpanNumber
//   shared   the series          the day             yes           as DayPacker takes them
//   sample                       the day's lot       yes           the curve
//   tally    the centre                                            TallyNumber
//            -1 - the centre     from the median     yes           the curve of a nominee
//   meters                                           the key       the days of each cluster, and the unused ones
//   days                                             yes           the cluster and the distance
#pragma once

#include "agent/kinds/clustering/day_curves.hpp"
#include "schema/clustering_generated.h"

namespace gridfold::clustering {

inline constexpr std::uint32_t kMinutesPerDay = 1440;
inline constexpr std::uint32_t kMaxClusters = 100;           // A round's plan then stays under a few megabytes.
inline constexpr std::uint32_t kMaxPoints = 288;             // Five minutes each. The result has a column for each.
inline constexpr std::size_t kMaxCentreSets = 5;             // In one tally.
inline constexpr std::size_t kNominees = CentreSet::kLanes;  // Of each cluster, and so its candidates.

// The part of a day's lot that a tally sums up, and that ends a nominee's rank. Sums of it are exact.
inline constexpr std::int64_t kMarkMask = (1 << 24) - 1;

enum SpanNumber : std::uint8_t { kFirstDay, kLastDay, kUsableDays, kSpanNumbers };

// kMark tells one set of days from another. The sums of the curves are weighted for PAM, by the reciprocal of their
// distance from the median, and are then followed by what each candidate would cost. Several sets of centres get no
// sums.
enum TallyNumber : std::uint8_t { kDays, kCost, kMark, kWeight, kFirstSum };
[[nodiscard]] std::size_t tally_numbers(const wire::ClusterPlanT& plan);

// As JobKind's.
[[nodiscard]] Result<std::unique_ptr<const Stage>> load_round(ByteView bytes);
[[nodiscard]] Result<std::unique_ptr<Preparation>> prepare_rounds(const Stage& stage, bool disjoint,
                                                                  MemoryBudget& budget);

}  // namespace gridfold::clustering
