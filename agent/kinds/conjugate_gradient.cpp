// `cg`: solves A x = b by conjugate gradients, for a sparse, symmetric and positive definite A whose entries are spread
// over the nodes. An example of a job with a round an iteration: each multiplies A by a vector.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "agent/engine/columns.hpp"
#include "agent/kinds/row_stage.hpp"
#include "agent/kinds/series_input.hpp"
#include "schema/examples_generated.h"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::int64_t kMaxUnknowns =
    100'000;  // A vector travels in each round's plan, and is one batch of the result.

constexpr double kMostAsymmetry = 1e-6;  // Rounding stays under it up to a condition number of about 1e10.

using Unknowns = std::vector<double>;

Failure not_symmetric(std::string_view table) {
  return fail(Errc::bad_input, "the matrix in table {} is not symmetric; it needs both triangles", table);
}

// A row of the table adds `a` to A[i][j] and `b` to b[i].
class ProductStage final : public RowStage {
 public:
  explicit ProductStage(wire::ProductPlanT plan)
      : RowStage({.scan = {plan.table_name,
                           {{"i", Type::integer},
                            {"j", Type::integer},
                            {"a", plan.whole_a ? Type::integer : Type::real},
                            {"b", plan.whole_b ? Type::integer : Type::real}}},
                  .types = {Type::integer, Type::real},
                  .group_columns = 1}),
        vector_(std::move(plan.vector)) {}

  Result<> map(const Split& split, Batch& out) const override {
    GRIDFOLD_ASSIGN(const Batch entries, decode_split(split, scan().columns));
    for (std::size_t row = 0; row < entries.rows(); ++row) {
      const std::int64_t i = entries.columns[0].is_null(row) ? -1 : entries.columns[0].integers[row];
      const std::int64_t j = entries.columns[1].is_null(row) ? -1 : entries.columns[1].integers[row];
      if (std::min(i, j) < 0 || std::max(i, j) >= kMaxUnknowns) {
        return fail(Errc::bad_input, "i and j must be from 0 to {} in every row of table {}",
                    format_count(kMaxUnknowns - 1), scan().table);
      }
      const Column& terms = entries.columns[vector_.empty() ? 3 : 2];
      const double value = terms.is_null(row) ? 0 : reading_at(terms, row);
      if (std::isnan(value))
        return fail(Errc::bad_input, "table {} has no finite number under 1e100 at i = {}, j = {}", scan().table, i, j);
      if (!vector_.empty() && j >= std::ssize(vector_)) return not_symmetric(scan().table);
      const double factor = vector_.empty() ? 1 : vector_[static_cast<std::size_t>(j)];
      append(out.columns[0], i);
      append(out.columns[1], value * factor);
    }
    return {};
  }

  Result<> combine(const RowGroup& group, Batch& out) const override {
    const double* terms = group.rows.columns[1].reals.data();
    append(out.columns[0], group.rows.columns[0].integers[group.begin]);
    append(out.columns[1], std::accumulate(terms + group.begin, terms + group.end, 0.0));
    return {};
  }

 private:
  Unknowns vector_;
};

// A times `vector`, or b where that is empty.
Result<Unknowns> multiply(Rounds& rounds, wire::ProductPlanT plan, const Unknowns& vector, std::uint32_t most_to_come) {
  plan.vector = vector;
  Unknowns product(vector.size());
  GRIDFOLD_ASSIGN(const RowSource sums, rounds.run({pack(plan), most_to_come, !vector.empty()}));
  GRIDFOLD_TRY(sums([&](const Batch& rows) -> Result<> {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const std::int64_t i = rows.columns[0].integers[row];
      if (i < 0 || i >= (vector.empty() ? kMaxUnknowns : std::ssize(vector))) return misfit_rows();
      if (i >= std::ssize(product)) product.resize(static_cast<std::size_t>(i + 1));
      product[static_cast<std::size_t>(i)] = rows.columns[1].reals[row];
    }
    return {};
  }));
  return product;
}

double inner(const Unknowns& a, const Unknowns& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

Unknowns plus_times(Unknowns a, double factor, const Unknowns& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += factor * b[i];
  return a;
}

// Whether u A v = v A u, given both products.
bool commute(const Unknowns& u, const Unknowns& au, const Unknowns& v, const Unknowns& av) {
  const double size = std::sqrt(inner(u, u) * inner(av, av)) + std::sqrt(inner(v, v) * inner(au, au));
  return std::abs(inner(u, av) - inner(v, au)) <= kMostAsymmetry * size;
}

RoundsAnswer solution_rows(Unknowns x, Unknowns residual) {
  Batch rows{{{.type = Type::integer, .integers = std::vector<std::int64_t>(x.size())},
              {.reals = std::move(x)},
              {.reals = std::move(residual)}}};
  std::iota(rows.columns[0].integers.begin(), rows.columns[0].integers.end(), 0);
  return {{{"i", Type::integer}, {"x"}, {"residual"}}, [rows](const BatchSink& sink) { return sink(rows); }};
}

Result<RoundsAnswer> solve(const wire::ProductPlanT& plan, double tolerance, std::uint32_t iterations, Rounds& rounds) {
  GRIDFOLD_ASSIGN(Unknowns b, multiply(rounds, plan, {}, iterations));
  const Unknowns zeros(b.size());
  double unit = std::numeric_limits<double>::min();  // b is solved for at the size of 1, where no square underflows.
  for (const double value : b) unit = std::max(unit, std::abs(value));
  b = plus_times(zeros, 1 / unit, b);
  const double goal = tolerance * tolerance * inner(b, b);
  Unknowns x = zeros;
  Unknowns r = b;
  Unknowns p = b;
  std::pair earlier(zeros, zeros);  // p and its product.
  while (inner(r, r) > goal) {
    if (iterations-- == 0) {
      return fail(
          Errc::limit,
          "the residual is still {:.2g} of b; check that the matrix is symmetric, or raise --iterations or --tolerance",
          std::sqrt(inner(r, r) / inner(b, b)));
    }
    GRIDFOLD_ASSIGN(Unknowns product, multiply(rounds, plan, p, iterations));
    if (!commute(earlier.first, earlier.second, p, product)) return not_symmetric(plan.table_name);
    earlier = {p, product};
    const double before = inner(r, r);
    const double step = before / inner(p, product);
    if (!std::isfinite(step) || step <= 0)
      return fail(Errc::bad_input, "the matrix in table {} is not positive definite", plan.table_name);
    x = plus_times(x, step, p);
    r = plus_times(r, -step, product);
    p = plus_times(r, inner(r, r) / before, p);
    if (inner(r, r) > goal) continue;
    // The running residual drifts from the true one, which decides.
    GRIDFOLD_ASSIGN(product, multiply(rounds, plan, x, 0));
    p = r = plus_times(b, -1, product);
  }
  return solution_rows(plus_times(zeros, unit, x), plus_times(zeros, unit, r));
}

Result<Planned> plan_cg(const PlanRequest& request) {
  if (request.arguments.size() != 1) return fail(Errc::usage, "cg takes one table: gridfold run cg TABLE");
  GRIDFOLD_ASSIGN(const TableSchema* table, find_table(request, request.arguments[0]));
  const auto has = [fields = table->fields()](const Field& field) { return std::ranges::count(fields, field) > 0; };
  const wire::ProductPlanT plan{
      .table_name = table->name, .whole_a = has({"a", Type::integer}), .whole_b = has({"b", Type::integer})};
  if (const ProductStage stage(plan); !std::ranges::all_of(stage.scan().columns, has)) {
    return fail(Errc::unknown_name,
                "cg needs the whole numbers i and j, and the numbers a and b, as columns of table {}", table->name);
  }
  GRIDFOLD_ASSIGN(const double tolerance, request.options.real("tolerance", 1e-10, 0, 1));
  GRIDFOLD_ASSIGN(const std::uint64_t iterations, request.options.whole("iterations", 10'000, 0, 1'000'000));
  return Planned{.zone = "UTC",
                 .rounds = std::bind_front(solve, plan, tolerance, static_cast<std::uint32_t>(iterations))};
}

Result<std::unique_ptr<const Stage>> load_cg(ByteView bytes) {
  GRIDFOLD_ASSIGN(auto plan, unpack<wire::ProductPlanT>(bytes, "a product's plan"));
  return std::make_unique<ProductStage>(std::move(plan));
}

Result<std::unique_ptr<Preparation>> prepare_cg(const Stage& /*stage*/, bool /*disjoint*/, MemoryBudget& /*budget*/) {
  return std::make_unique<Preparation>();
}

constexpr std::array kCgOptions{
    KindOption{"tolerance", "SHARE", "Stop at a residual of this share of b; by default 1e-10"},
    KindOption{"iterations", "N", "Fail after N iterations; by default 10000"}};

}  // namespace

const JobKind kConjugateGradientKind{.name = "cg",
                                     .plan = plan_cg,
                                     .load = load_cg,
                                     .prepare = prepare_cg,
                                     .summary = "Solve A x = b by conjugate gradients, from the columns i, j, a and b",
                                     .options = kCgOptions};

}  // namespace gridfold
