#include "agent/programs/stream_mapper.hpp"

#include <xxhash.h>

#include <algorithm>

#include "agent/columns/value_text.hpp"
#include "agent/programs/line_program.hpp"

namespace gridfold::programs {
namespace {

constexpr std::size_t kPassageBytes = 16 << 10;  // Of lines that keep their order; their key is then a small part.
constexpr std::size_t kPlaceLineBytes = 64;

// So that a reading stays one line, with one field a column.
void append_escaped_field(std::string& line, std::string_view text) {
  constexpr std::string_view kSpecial = "\\\t\n\r";
  constexpr std::string_view kEscapes = "\\tnr";
  for (const char letter : text) {
    const auto* special = std::ranges::find(kSpecial, letter);
    if (special != kSpecial.end()) line += '\\';
    line += special != kSpecial.end() ? *(kEscapes.begin() + (special - kSpecial.begin())) : letter;
  }
}

// Starts a mapper at the first row, and as in Hadoop another for each further file.
class MapperFeed {
 public:
  MapperFeed(const ProgramJob& job, LineShuffle& output, const Checkpoint& go_on)
      : job_(job), output_(output), go_on_(go_on) {}

  Result<> add(const Split& split) {
    return job_.read(split, [&](const Batch& rows) -> Result<> {
      for (std::size_t row = 0; row < rows.rows(); ++row) {
        const std::string_view line = line_of(rows, row);
        if (!mapper_ || (!job_.plan.mix_files && file_of(rows, row) != file_)) {
          GRIDFOLD_TRY(finish());
          GRIDFOLD_TRY(start(file_of(rows, row), place_of(split, rows, row, line)));
        }
        GRIDFOLD_TRY(mapper_->write(line));
      }
      return {};
    });
  }

  Result<> finish() {
    if (mapper_) GRIDFOLD_TRY(std::exchange(mapper_, nullptr)->finish(output_.counters));
    return end_passage();
  }

 private:
  static std::string_view text_or_empty(const Column& column, std::size_t row) {
    return column.is_null(row) ? std::string_view() : column.text(row);
  }

  [[nodiscard]] std::string_view file_of(const Batch& rows, std::size_t row) const {
    return job_.plan.of_text ? text_or_empty(rows.columns[0], row) : std::string_view(job_.scan.table);
  }

  std::string_view line_of(const Batch& rows, std::size_t row) {
    if (job_.plan.verbatim) return text_or_empty(rows.columns.back(), row);
    line_.clear();
    for (const Column& column : std::span(rows.columns).subspan(job_.plan.of_text ? kTextOriginColumns : 0)) {
      if (column.type == Type::text) {
        append_escaped_field(line_, text_or_empty(column, row));
      } else if (!column.is_null(row)) {
        append_value_text(line_, column, row, job_.zone);
      }
      line_ += '\t';
    }
    line_.pop_back();
    return line_;
  }

  // Orders the outputs of mappers by their first input, wherever they ran. The hash keeps those of two tasks apart.
  [[nodiscard]] std::string place_of(const Split& split, const Batch& rows, std::size_t row,
                                     std::string_view line) const {
    if (job_.plan.reducers > 0) return {};
    std::uint64_t hash = 0;
    for (const Bytes& blob : split.columns) hash = XXH3_64bits_withSeed(blob.data(), blob.size(), hash);
    const std::int64_t number = job_.plan.of_text ? rows.columns[1].integers[row] : 0;
    std::string place =
        fmt::format("{}\1{:019}{}\1{:016x}", file_of(rows, row), number, line.substr(0, kPlaceLineBytes), hash);
    std::ranges::replace(place, '\t', ' ');
    return place;
  }

  Result<> start(std::string_view file, std::string place) {
    file_ = file;
    place_ = std::move(place);
    const StreamTask task{.file = job_.plan.mix_files ? std::string_view() : file};
    const auto take = [this](std::string_view line) {
      if (job_.plan.reducers > 0) return output_.add(line);
      passage_.append(line).push_back('\n');
      return passage_.size() < kPassageBytes ? Result<>() : end_passage();
    };
    GRIDFOLD_ASSIGN(mapper_, LineProgram::start(job_, task, take, go_on_));
    return {};
  }

  Result<> end_passage() {
    if (passage_.empty()) return {};
    return output_.add(fmt::format("{}{:010}\t{}", place_, passages_++, std::exchange(passage_, {})));
  }

  const ProgramJob& job_;
  LineShuffle& output_;
  const Checkpoint& go_on_;
  std::string line_;
  std::string file_;
  std::unique_ptr<LineProgram> mapper_;

  // Without reducers.
  std::string place_;
  std::string passage_;
  std::uint32_t passages_ = 0;
};

}  // namespace

Result<> run_mapper(const ProgramJob& job, std::span<const Split> splits, LineShuffle& output,
                    const Checkpoint& go_on) {
  MapperFeed feed(job, output, go_on);
  for (const Split& split : splits) GRIDFOLD_TRY(feed.add(split));
  return feed.finish();
}

}  // namespace gridfold::programs
