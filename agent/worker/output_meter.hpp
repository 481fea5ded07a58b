// How large a worker's output will be, by how it has grown so far.
#pragma once

#include <cstdint>

namespace gridfold {

// It goes by memory, which is more than the same rows take on the wire, so it errs on the large side.
class OutputMeter {
 public:
  explicit OutputMeter(std::uint32_t slots) : first_tasks_left_(slots) {}

  // Each slot's first task meets keys that later ones only repeat, and so says little of the growth to come.
  void observe(std::uint64_t input_bytes, std::uint64_t growth) {
    held_ += growth;
    if (first_.input == 0) first_output_ = growth;
    Growth& part = first_tasks_left_ > 0 ? first_ : later_;
    part.input += static_cast<double>(input_bytes);
    part.output += static_cast<double>(growth);
    if (first_tasks_left_ > 0) --first_tasks_left_;
  }

  // Growth that no input caused.
  void add(std::uint64_t growth) { held_ += growth; }

  [[nodiscard]] std::uint64_t first_output() const { return first_output_; }

  [[nodiscard]] bool awaits_first_tasks() const { return first_tasks_left_ > 0; }

  void on_drained() { held_ = 0; }

  // Of what has not been drained, once `input_left` is in it too.
  [[nodiscard]] double forecast(double input_left) const {
    const Growth& growth = later_.input > 0 ? later_ : first_;
    return static_cast<double>(held_) + (growth.input > 0 ? input_left * growth.output / growth.input : 0);
  }

 private:
  struct Growth {
    double input = 0;
    double output = 0;
  };

  std::uint32_t first_tasks_left_;
  Growth first_;
  Growth later_;
  std::uint64_t first_output_ = 0;
  std::uint64_t held_ = 0;
};

}  // namespace gridfold
