// The rounds that the three clusterings are made of, as the owner asks for them.
#pragma once

#include "agent/kinds/clustering/cluster_stage.hpp"

namespace gridfold::clustering {

// Some days: their DayRows, and their curves.
struct DayList {
  Batch rows;
  Curves curves;

  [[nodiscard]] std::size_t size() const { return curves.size(); }
  void push_back(const DayList& from, std::size_t index);
};

struct Tally {
  Curves numbers;                 // TallyNumbers, for each centre.
  std::vector<DayList> nominees;  // By cluster.

  // The mean of a cluster's days, as the round weighted them. It stays as it is where there is none.
  void put_mean(std::size_t cluster, std::span<double> mean) const;
};

// What one round's plan has of its own.
struct Centres {
  Curves centres;
  Curves medians;
  Curves candidates;
  bool are_readings = true;
};

class ClusterRounds {
 public:
  // `iterations` bounds the rounds that follow the sample.
  ClusterRounds(wire::ClusterPlanT plan, DayShape shape, std::uint32_t iterations, Rounds& rounds)
      : plan_(std::move(plan)), shape_(std::move(shape)), iterations_(iterations), rounds_(rounds) {}

  [[nodiscard]] const DayShape& shape() const { return shape_; }
  [[nodiscard]] std::size_t clusters() const { return plan_.clusters; }
  [[nodiscard]] DayList no_days() const { return {{}, {shape_.points}}; }

  // Comes first. Finds the days that several nodes have readings of, and brings those to the owner.
  [[nodiscard]] Result<> survey();

  // So many days at random, or all. Errc::bad_input where they are fewer than the clusters.
  [[nodiscard]] Result<DayList> sample(std::size_t count);
  [[nodiscard]] Result<> check_enough(double days) const;

  [[nodiscard]] Result<Tally> tally(const Centres& centres, std::uint32_t most_to_come);

  // The steps `meters` and `days`.
  [[nodiscard]] Result<RowSource> assign(wire::ClusterStep step, const Centres& centres);

 private:
  [[nodiscard]] Result<RowSource> run(wire::ClusterStep step, const Centres& centres, std::uint32_t most_to_come);
  [[nodiscard]] Result<> note_spans(const RowSource& spans);
  [[nodiscard]] Result<> add_day(const Batch& rows, std::size_t row, DayList& days) const;

  wire::ClusterPlanT plan_;
  DayShape shape_;
  std::uint32_t iterations_;
  Rounds& rounds_;
  double most_days_ = 0;  // That can be used.
};

}  // namespace gridfold::clustering
