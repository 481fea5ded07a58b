// Naive Bayes over the attributes of a task and of its machine: will starting it overload the machine?
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coordinator/queueing/queue_policy.hpp"

namespace gridfold {

// One attribute's value.
struct Trait {
  std::string_view attribute;
  std::string_view value;
  std::optional<double> prior;  // The chance of overload before any label; without one, that of all tasks.
};

class OverloadClassifier {
 public:
  // `traits` has one value of each attribute.
  [[nodiscard]] double chance(std::span<const Trait> traits) const;

  void note_start(std::span<const Trait> traits);

  // Labels the starts since the last call. Together they count as one, and older labels fade.
  void label(bool overloaded);

  [[nodiscard]] std::vector<Lesson> lessons() const;

 private:
  struct Counts {
    double good = 0;
    double overloaded = 0;
    double unlabelled = 0;
    std::optional<double> prior;

    [[nodiscard]] double chance(double otherwise) const;
  };
  using Name = std::pair<std::string, std::string>;

  [[nodiscard]] double overall_chance() const;

  Counts all_;
  std::map<Name, Counts> traits_;
};

}  // namespace gridfold
