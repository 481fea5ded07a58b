// A gridfold job in C++. Fill in a Job, and return serve(job) from main. It needs C++20, and no library.
//
// Standard input and output carry the rows, so print only to standard error. An exception fails the job with its text.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <type_traits>

#include "gridfold/batch.hpp"

namespace gridfold::job {

struct Field {
  std::string name;
  Type type = Type::real;
};

// Takes the rows that map or reduce gives.
class Output {
 public:
  explicit Output(std::span<const Type> types) : types_(types), batch_(types) {}

  // One value for each column: a number, a text, or std::nullopt for NULL. Throws where one does not fit.
  template <class... Values>
  void add(const Values&... values) {
    if (sizeof...(values) != types_.size()) throw std::invalid_argument("a row has the wrong number of columns");
    auto column = batch_.columns.begin();
    (put(*column++, values), ...);
    if (bytes_ >= kFlushBytes) flush();
  }

  // `serve` calls it in the end.
  void flush() {
    if (batch_.rows() == 0) return;
    const std::string bytes = frame::encode(batch_);
    if (std::fwrite(bytes.data(), bytes.size(), 1, stdout) != 1 || std::fflush(stdout) != 0) {
      throw std::runtime_error("cannot write to the agent");
    }
    batch_ = Batch(types_);
    bytes_ = 0;
  }

 private:
  static constexpr std::size_t kFlushBytes = 64 << 10;

  template <class Value>
  void put(Column& column, const Value& value) {
    constexpr bool kIsNull = std::is_same_v<Value, std::nullopt_t>;
    const bool is_text = column.type == Type::text;
    const bool is_real = column.type == Type::real;
    bool fits = true;
    if constexpr (kIsNull) {
      if (is_text) column.texts.emplace_back();
      if (is_real) column.reals.push_back(0);
      if (!is_text && !is_real) column.integers.push_back(0);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      fits = is_real || (!is_text && std::is_integral_v<Value>);
      if (is_real) column.reals.push_back(static_cast<double>(value));
      if (!is_real && fits) column.integers.push_back(static_cast<std::int64_t>(value));
    } else {
      fits = is_text;
      bytes_ += column.texts.emplace_back(value).size();
    }
    if (!fits) {
      throw std::invalid_argument("value " + std::to_string(&column - batch_.columns.data() + 1) +
                                  " of a row does not have the type of its column");
    }
    column.valid.push_back(!kIsNull);
    bytes_ += sizeof(double);
  }

  std::span<const Type> types_;
  Batch batch_;
  std::size_t bytes_ = 0;
};

struct Job {
  std::vector<Field> input;   // The table's columns that map reads, or SQL expressions of them.
  std::vector<Field> key;     // Map gives rows of these,
  std::vector<Field> values;  // and then these.
  std::vector<Field> result;  // Reduce gives rows of these.

  // Gets the input's rows a batch at a time, on any node. Those of one series come together and in order of time, but
  // a batch may end anywhere.
  std::function<void(const Batch& rows, Output& out)> map;

  // Gets all the rows that map gave for one key, sorted by their values. Keys come in order.
  std::function<void(const Batch& group, Output& out)> reduce;
};

namespace serving {

[[nodiscard]] inline std::vector<Type> types_of(const std::vector<Field>& fields, const std::vector<Field>& more = {}) {
  std::vector<Type> types;
  for (const auto* list : {&fields, &more}) {
    for (const Field& field : *list) types.push_back(field.type);
  }
  return types;
}

// nullopt at the end of the input.
[[nodiscard]] inline std::optional<Batch> read(std::span<const Type> types) {
  frame::Size size = 0;
  if (std::fread(&size, sizeof(size), 1, stdin) != 1) return std::nullopt;
  std::string body(size, '\0');
  std::optional<Batch> batch = std::fread(body.data(), size, 1, stdin) == 1 ? frame::decode(body, types) : std::nullopt;
  if (!batch) throw std::runtime_error("its columns differ from those of the program on the node that was asked");
  return batch;
}

[[nodiscard]] inline bool has_key(const Batch& group, const Batch& rows, std::size_t row, std::size_t key_columns) {
  for (std::size_t i = 0; i < key_columns; ++i) {
    const Column& a = group[i];
    const Column& b = rows[i];
    const bool same = a.type == Type::text ? a.texts[0] == b.texts[row]
                      : a.type == Type::real
                          ? a.reals[0] == b.reals[row] || (std::isnan(a.reals[0]) && std::isnan(b.reals[row]))
                          : a.integers[0] == b.integers[row];
    if (!same || a.is_null(0) != b.is_null(row)) return false;
  }
  return true;
}

inline void copy_row(Batch& to, const Batch& from, std::size_t row) {
  for (std::size_t i = 0; i < to.columns.size(); ++i) {
    Column& column = to.columns[i];
    column.valid.push_back(from[i].valid[row]);
    if (!from[i].integers.empty()) column.integers.push_back(from[i].integers[row]);
    if (!from[i].reals.empty()) column.reals.push_back(from[i].reals[row]);
    if (!from[i].texts.empty()) column.texts.push_back(from[i].texts[row]);
  }
}

inline void describe(const Job& job) {
  Output out(frame::kDescriptionTypes);
  for (const auto& [list, fields] :
       {std::pair("input", &job.input), {"key", &job.key}, {"values", &job.values}, {"result", &job.result}}) {
    for (const Field& field : *fields) out.add(list, field.name, static_cast<int>(field.type));
  }
  out.flush();
}

inline void map(const Job& job) {
  const std::vector<Type> input = types_of(job.input);
  const std::vector<Type> partial = types_of(job.key, job.values);
  Output out(partial);
  while (const std::optional<Batch> rows = read(input)) job.map(*rows, out);
  out.flush();
}

inline void reduce(const Job& job) {
  const std::vector<Type> partial = types_of(job.key, job.values);
  const std::vector<Type> result = types_of(job.result);
  Output out(result);
  Batch group(partial);
  while (const std::optional<Batch> rows = read(partial)) {
    for (std::size_t row = 0; row < rows->rows(); ++row) {
      if (group.rows() > 0 && !has_key(group, *rows, row, job.key.size())) {
        job.reduce(group, out);
        group = Batch(partial);
      }
      copy_row(group, *rows, row);
    }
  }
  if (group.rows() > 0) job.reduce(group, out);
  out.flush();
}

}  // namespace serving

// Does the step that the agent asks for, and gives the program's exit status.
[[nodiscard]] inline int serve(const Job& job) try {
  const char* asked = std::getenv("GRIDFOLD_STEP");
  const std::string_view step = asked != nullptr ? asked : "";
  if (step == "describe") {
    serving::describe(job);
  } else if (step == "map") {
    serving::map(job);
  } else if (step == "reduce") {
    serving::reduce(job);
  } else {
    throw std::runtime_error("this is a gridfold job; run it with: gridfold run native TABLE --program NAME");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace gridfold::job
