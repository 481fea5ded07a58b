// SQL's typing rules: builds a program from terms, choosing overloads, adding casts and folding constants.
#pragma once

#include <algorithm>
#include <map>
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
using Ids = std::vector<ExpressionId>;

struct Term {
  ExpressionId id = 0;
  Place place = 0;
  bool untyped = false;  // A quoted literal or NULL, which takes the type that its use calls for.
};

// A type of SQL that the engine holds as another: a DATE as the TIMESTAMP of its midnight, and a TIME as text.
enum class Guise : std::uint8_t { none, date, time_of_day };

// Fails with the first that has failed.
[[nodiscard]] Result<std::vector<Term>> all_bound(const std::vector<Result<Term>>& terms);

// Whether SQL can call an entry of one of the engine's tables by that name.
template <class Entry>
[[nodiscard]] bool has_name(std::span<const Entry> table, std::string_view name) {
  return !name.starts_with('$') &&
         std::ranges::any_of(table, [&](const Entry& entry) { return entry.signature.name == name; });
}

// The program's columns are slots: each stands for a column of one use of a table, or for what an aggregate or a window
// call gives. Every error points at a place in the query.
class Terms {
 public:
  Terms(const QueryText& query, const Zone& zone)
      : query_(query), zone_(zone), placeholder_(*program_.add_constant({}, ValueType::boolean)) {}

  [[nodiscard]] const engine::Program& program() const { return program_; }
  [[nodiscard]] ValueType type_of(const Term& term) const { return program_[term.id].type; }
  [[nodiscard]] const Constant* constant_of(const Term& term) const;  // Null unless it is one.

  [[nodiscard]] const Zone& zone() const { return zone_; }
  [[nodiscard]] ExpressionId placeholder() const { return placeholder_; }  // For where rows need some column.
  [[nodiscard]] std::uint32_t slots() const { return slots_; }

  // Those that an expression reads, other than within one of `given`.
  [[nodiscard]] Ids slots_in(ExpressionId id, const Ids& given = {}) const;

  // The sides of its ANDs. Each becomes a filter of its own, so that a block can fail early and a range can be seen.
  [[nodiscard]] Ids conjuncts(ExpressionId condition) const;

  [[nodiscard]] Result<Term> slot(ValueType type, Place place);
  [[nodiscard]] Result<Term> constant(Constant value, ValueType type, Place place);
  [[nodiscard]] Result<Term> integer(std::int64_t value, Place place);
  [[nodiscard]] Result<Term> untyped(Constant value, Place place);
  [[nodiscard]] Result<Term> null(Place place) { return untyped({.null = true}, place); }
  [[nodiscard]] Result<Term> truth(bool value, Place place) {
    return constant({.bits = value}, ValueType::boolean, place);
  }

  [[nodiscard]] Guise guise_of(const Term& term) const {
    return guises_.contains(term.id) ? guises_.at(term.id) : Guise::none;
  }
  [[nodiscard]] Result<Term> as_guise(Guise guise, const Result<Term>& term);

  // For what an aggregate or a window call gives. One that picks a value of its first argument keeps that's guise.
  [[nodiscard]] Result<Term> result_slot(const engine::Signature& signature, const Ids& arguments, Place place);

  [[nodiscard]] Result<Term> cast(const Term& term, ValueType to);

  // Without a cast in the query, a type only widens: from integer to decimal to real.
  [[nodiscard]] Result<Term> widen(const Term& term, ValueType to);
  [[nodiscard]] Result<> unify(std::span<Term> terms);

  // Fails with the first argument that has failed, so that calls nest.
  [[nodiscard]] Result<Term> call(std::string_view name, const std::vector<Result<Term>>& arguments, Place place);

  [[nodiscard]] Result<engine::AggregateCall> aggregate(std::string_view name, std::vector<Term> arguments,
                                                        Place place);

  // Of a window function or an aggregate, without a frame.
  [[nodiscard]] Result<engine::WindowCall> window_call(std::string_view name,
                                                       const std::vector<Result<Term>>& arguments, Place place);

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
  ExpressionId placeholder_;
  std::uint32_t slots_ = 0;
  std::map<ExpressionId, Guise> guises_;
};

}  // namespace gridfold::sql
