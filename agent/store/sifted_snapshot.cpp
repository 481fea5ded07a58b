#include "agent/store/sifted_snapshot.hpp"

#include "agent/store/sieve.hpp"

namespace gridfold {
namespace {

Result<Column> column_of(const Split& split, std::size_t index) {
  GRIDFOLD_ASSIGN(Column column, decode_column(split.columns[index]));
  if (column.size() != split.rows) return fail(Errc::corrupt, "a column does not fit its split");
  return column;
}

// The inner snapshot has the scan's columns, then the time, then the stored key as text.
class SiftedSnapshot final : public Snapshot {
 public:
  SiftedSnapshot(std::shared_ptr<const Snapshot> inner, std::size_t columns, std::vector<Deletion> deletions,
                 const TableSchema& table, std::string_view node)
      : inner_(std::move(inner)),
        columns_(columns),
        deletions_(std::move(deletions)),
        sieve_(deletions_, table, node) {}

  Result<> list() {
    for (std::size_t place = 0; place < inner_->splits().size(); ++place) {
      GRIDFOLD_ASSIGN(const Split split, inner_->read(place));
      GRIDFOLD_ASSIGN(const std::vector<std::uint32_t> kept, survivors(split));
      if (kept.empty()) continue;
      places_.push_back(place);
      sizes_.push_back(size_with_rows(inner_->splits()[place], kept));
    }
    return {};
  }

  [[nodiscard]] std::span<const SplitSize> splits() const override { return sizes_; }
  [[nodiscard]] TableVersion version() const override { return inner_->version(); }
  [[nodiscard]] std::span<const ColumnRange> bounds(std::size_t index) const override {
    return inner_->bounds(places_.at(index));
  }
  [[nodiscard]] Result<> for_each_unseen_span(Seen& seen,
                                              const std::function<Result<>(const SeriesSpan&)>& visit) const override {
    return inner_->for_each_unseen_span(seen, visit);
  }

  [[nodiscard]] Result<Split> read(std::size_t index) const override {
    GRIDFOLD_ASSIGN(Split split, inner_->read(places_.at(index)));
    if (split.rows != sizes_[index].rows) GRIDFOLD_TRY(sift(split));
    split.columns.resize(columns_);
    return split;
  }

 private:
  [[nodiscard]] Result<std::vector<std::uint32_t>> survivors(const Split& split) const {
    Rows rows;
    GRIDFOLD_ASSIGN(rows.columns[Rows::kTime], column_of(split, columns_));
    std::vector<Column> key;
    for (std::size_t index = columns_ + 1; index < split.columns.size(); ++index) {
      GRIDFOLD_ASSIGN(key.emplace_back(), column_of(split, index));
      if (key.back().type != Type::text) return fail(Errc::corrupt, "a column does not fit its table");
    }
    rows.columns[Rows::kSeries] = series_from(key, split.rows);
    return sieve_.survivors(rows);
  }

  [[nodiscard]] Result<> sift(Split& split) const {
    GRIDFOLD_ASSIGN(const std::vector<std::uint32_t> kept, survivors(split));
    return keep_rows(split, columns_, kept);
  }

  const std::shared_ptr<const Snapshot> inner_;
  const std::size_t columns_;
  const std::vector<Deletion> deletions_;
  const Sieve sieve_;
  std::vector<std::size_t> places_;  // In the inner snapshot.
  std::vector<SplitSize> sizes_;
};

}  // namespace

SplitSize size_with_rows(SplitSize size, std::span<const std::uint32_t> kept) {
  if (std::exchange(size.rows, static_cast<std::uint32_t>(kept.size())) != kept.size()) {
    mix_into(size.name, name_of({reinterpret_cast<const std::uint8_t*>(kept.data()), kept.size_bytes()}));
  }
  return size;
}

Result<> keep_rows(Split& split, std::size_t columns, std::span<const std::uint32_t> kept) {
  for (std::size_t index = 0; index < columns; ++index) {
    if (split.columns[index].empty()) continue;
    GRIDFOLD_ASSIGN(const Column all, column_of(split, index));
    Column rest{.type = all.type};
    gather_column(rest, all, kept);
    split.columns[index] = encode_column(rest);
  }
  split.rows = static_cast<std::uint32_t>(kept.size());
  return {};
}

Result<std::shared_ptr<const Snapshot>> pin_sifted(Store& store, const Scan& scan, std::vector<Deletion> deletions) {
  const std::optional<StoredTable> table = store.table(scan.table);
  if (!table || deletions.empty()) return store.pin(scan);
  Scan wider = scan;
  wider.columns.push_back(time_field(table->schema));
  for (const Field& field : stored_key(table->schema)) wider.columns.push_back({field.name, Type::text});
  GRIDFOLD_ASSIGN(std::shared_ptr<const Snapshot> inner, store.pin(wider));
  auto sifted = std::make_shared<SiftedSnapshot>(std::move(inner), scan.columns.size(), std::move(deletions),
                                                 table->schema, store.node_name());
  GRIDFOLD_TRY(sifted->list());
  return sifted;
}

}  // namespace gridfold
