#include "coordinator/queueing/classifier.hpp"

#include <utility>

namespace gridfold {
namespace {

constexpr double kPriorLabels = 4;       // A prior weighs as much as so many labels.
constexpr double kFirstChance = 0.1;     // Of any start, before the first label.
constexpr double kLabelMemory = 0.995;   // About the last 200 labels count, so a machine that changes is learned anew.
constexpr std::size_t kMaxTraits = 256;  // Several times all that there are; further ones keep their priors.

double odds_of(double chance) { return chance / (1 - chance); }

}  // namespace

double OverloadClassifier::Counts::chance(double otherwise) const {
  return (overloaded + kPriorLabels * prior.value_or(otherwise)) / (good + overloaded + kPriorLabels);
}

double OverloadClassifier::overall_chance() const { return all_.chance(kFirstChance); }

// Bayes' rule in odds: a value's likelihood ratio is its own odds over those of all tasks.
double OverloadClassifier::chance(std::span<const Trait> traits) const {
  const double overall = overall_chance();
  double odds = odds_of(overall);
  for (const Trait& trait : traits) {
    const auto known = traits_.find(Name(trait.attribute, trait.value));
    const Counts counts = known != traits_.end() ? known->second : Counts{.prior = trait.prior};
    odds *= odds_of(counts.chance(overall)) / odds_of(overall);
  }
  return odds / (1 + odds);
}

void OverloadClassifier::note_start(std::span<const Trait> traits) {
  ++all_.unlabelled;
  for (const Trait& trait : traits) {
    Name name(trait.attribute, trait.value);
    if (traits_.size() == kMaxTraits && !traits_.contains(name)) continue;
    ++traits_.try_emplace(std::move(name), Counts{.prior = trait.prior}).first->second.unlabelled;
  }
}

void OverloadClassifier::label(bool overloaded) {
  const double starts = all_.unlabelled;
  if (starts == 0) return;
  const auto update = [&](Counts& counts) {
    counts.good *= kLabelMemory;
    counts.overloaded *= kLabelMemory;
    (overloaded ? counts.overloaded : counts.good) += std::exchange(counts.unlabelled, 0) / starts;
  };
  update(all_);
  for (auto& [name, counts] : traits_) update(counts);
}

std::vector<Lesson> OverloadClassifier::lessons() const {
  std::vector<Lesson> lessons{{"all", "", all_.good, all_.overloaded, overall_chance()}};
  for (const auto& [name, counts] : traits_) {
    lessons.push_back({name.first, name.second, counts.good, counts.overloaded, counts.chance(overall_chance())});
  }
  return lessons;
}

}  // namespace gridfold
