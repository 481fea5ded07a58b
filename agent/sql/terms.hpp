// SQL's typing rules: builds a program from terms, choosing overloads, adding casts and folding constants.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "agent/engine/plan.hpp"
#include "agent/sql/query_text.hpp"

namespace gridfold::sql {

using engine::Constant;
using engine::ExpressionId;
using engine::ValueType;

struct Term {
  ExpressionId id = 0;
  Place place = 0;
  bool untyped = false;  // A quoted literal or NULL, which takes the type that its use calls for.
};

// Every error points at a place in the query.
class Terms {
 public:
  Terms(const QueryText& query, const Zone& zone) : query_(query), zone_(zone) {}

  [[nodiscard]] const engine::Program& program() const { return program_; }
  [[nodiscard]] ValueType type_of(const Term& term) const { return program_[term.id].type; }
  [[nodiscard]] const Constant* constant_of(const Term& term) const;  // Null unless it is one.

  [[nodiscard]] Result<Term> column(std::uint32_t column, ValueType type, Place place);
  [[nodiscard]] Result<Term> constant(Constant value, ValueType type, Place place);
  [[nodiscard]] Result<Term> integer(std::int64_t value, Place place);
  [[nodiscard]] Result<Term> untyped(Constant value, Place place);

  [[nodiscard]] Result<Term> cast(const Term& term, ValueType to);

  // Without a cast in the query, a type only widens: from integer to decimal to real.
  [[nodiscard]] Result<Term> widen(const Term& term, ValueType to);
  [[nodiscard]] Result<> unify(std::span<Term> terms);

  // Fails with the first argument that has failed, so that calls nest.
  [[nodiscard]] Result<Term> call(std::string_view name, const std::vector<Result<Term>>& arguments, Place place);

  [[nodiscard]] Result<engine::AggregateCall> aggregate(std::string_view name, std::vector<Term> arguments,
                                                        Place place);

 private:
  [[nodiscard]] bool widens(const Term& term, ValueType to) const;
  [[nodiscard]] ValueType widest(std::span<const Term> terms) const;
  [[nodiscard]] Result<Term> placed(const Result<ExpressionId>& id, Place place) const;
  [[nodiscard]] Result<Term> exact_call(std::string_view name, std::span<const Term> arguments, Place place);

  // Widens `arguments` to the first overload that takes them.
  template <class Entry>
  [[nodiscard]] Result<const Entry*> resolve(std::span<const Entry> table, std::string_view name,
                                             std::vector<Term>& arguments, Place place);
  [[nodiscard]] Failure no_overload(std::string_view name, std::span<const Term> arguments, Place place) const;

  const QueryText& query_;
  const Zone& zone_;
  engine::Program program_;
};

}  // namespace gridfold::sql
