// An operator whose state is that of several others, its parts.
#pragma once

#include "agent/engine/operator.hpp"

namespace gridfold::engine {

// A batch of its state is of one part. It has the keys that all parts share, the number of that part, and each part's
// other columns, of which those of the other parts are NULL.
class CompositeOperator : public Operator {
 public:
  [[nodiscard]] std::vector<Type> state_types() const override { return types_; }
  [[nodiscard]] Result<> save(const BatchSink& sink) override;
  [[nodiscard]] Result<> merge(const Batch& state) override;
  [[nodiscard]] Result<> absorb(Operator& other) override;
  [[nodiscard]] std::uint64_t bytes() const override;

 protected:
  explicit CompositeOperator(std::size_t shared_keys) : shared_keys_(shared_keys) {}

  // The part lasts as long as the whole.
  Operator& add_part(std::unique_ptr<Operator> part);

 private:
  struct Part {
    std::unique_ptr<Operator> state;
    std::size_t first_column = 0;
    std::size_t columns = 0;
  };

  [[nodiscard]] Batch widened(const Batch& state, std::size_t number) const;

  std::size_t shared_keys_;
  std::vector<Part> parts_;
  std::vector<Type> types_;
};

}  // namespace gridfold::engine
