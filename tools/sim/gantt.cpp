#include "tools/sim/gantt.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "tools/sim/svg.hpp"

namespace gridfold::sim {
namespace {

constexpr double kMargin = 16;
constexpr double kTimeWidth = 1000;
constexpr double kPanelHeight = 720;  // Rows share it, within these limits:
constexpr double kLowestRow = 2;
constexpr double kHighestRow = 36;
constexpr double kLabelHeight = 12;
constexpr double kNarrowestBar = 3;  // Narrower bars of one kind join up, which keeps a large job's picture small.

struct Paint {
  std::string_view colour;
  std::string_view meaning;
};
constexpr Paint kOwn{"#a9c4dc", "own task"};
constexpr Paint kBorrowed{"#1f6fb2", "borrowed task"};
constexpr Paint kBackup{"#9b3fb5", "backup that won"};
constexpr Paint kWasted{"#d1382f", "attempt that lost"};
constexpr Paint kSending{"#f0a028", "sending input"};
constexpr Paint kReceiving{"#2e9e63", "receiving input"};

struct Bar {
  double start = 0;
  double end = 0;
  const Paint* paint = nullptr;
  std::string tip;
};
using Lane = std::vector<Bar>;

struct Row {
  Lane sending;
  std::vector<Lane> slots;
  Lane receiving;
};

class PanelPainter {
 public:
  PanelPainter(Svg& svg, const GanttPanel& panel, const Scale& time) : svg_(svg), panel_(panel), time_(time) {}

  // Gives the y at which it ends.
  double paint(double top) {
    const Figures& figures = panel_.outcome.figures;
    svg_.text({time_(0), top},
              fmt::format("{}: {:.2f} s, {:.3f} times the bound, {:.0f}% moved", panel_.title, figures.makespan_s,
                          figures.over_bound(), 100 * figures.moved_share()),
              Anchor::start, true);
    top += kLabelHeight;
    const std::vector<Row> all = rows();
    const double height = std::clamp(kPanelHeight / static_cast<double>(all.size()), kLowestRow, kHighestRow);
    const double bottom = top + height * static_cast<double>(all.size());
    const auto rows_a_label = static_cast<std::size_t>(std::ceil(kLabelHeight / height));
    svg_.x_axis(time_, top, bottom);
    for (std::size_t node = 0; node < all.size(); ++node, top += height) {
      if (node % rows_a_label == 0) svg_.text({time_(0) - 6, top + height / 2}, name_of(node), Anchor::end);
      paint_row(all[node], top, height);
    }
    const double first_top = bottom - height * static_cast<double>(all.size());
    svg_.line({time_(figures.bound_s), first_top}, {time_(figures.bound_s), bottom}, kInk, 1.5, true);
    return bottom + 4 * kLabelHeight;
  }

 private:
  [[nodiscard]] const std::string& name_of(std::size_t node) const { return panel_.nodes[node].self.name; }

  void add(Lane& lane, const Span& span, const Paint& paint) const {
    if (!lane.empty() && lane.back().paint == &paint && time_(span.start) - time_(lane.back().end) < 1 &&
        time_(span.end) - time_(span.start) < kNarrowestBar) {
      lane.back().end = std::max(lane.back().end, span.end);
      return lane.back().tip.clear();
    }
    lane.push_back({span.start, span.end, &paint,
                    fmt::format("task {} of {}, for {}: {:.2f} to {:.2f} s", span.name.task, name_of(span.name.holder),
                                name_of(span.node), span.start, span.end)});
  }

  [[nodiscard]] std::vector<Row> rows() const {
    const Timeline& timeline = panel_.outcome.timeline;
    const std::vector<bool> backups = timeline.backups();
    std::vector<Row> rows(panel_.nodes.size());
    for (std::size_t entry = 0; entry < timeline.runs.size(); ++entry) {
      const Run& run = timeline.runs[entry];
      std::vector<Lane>& slots = rows[run.node].slots;
      const auto free = std::ranges::find_if(slots, [&](const Lane& slot) { return slot.back().end <= run.start; });
      const Paint& kept = backups[entry] ? kBackup : run.node == run.name.holder ? kOwn : kBorrowed;
      add(free != slots.end() ? *free : slots.emplace_back(), run, run.counted ? kept : kWasted);
    }
    for (const Transfer& transfer : timeline.transfers) {
      add(rows[transfer.name.holder].sending, transfer, kSending);
      add(rows[transfer.node].receiving, transfer, kReceiving);
    }
    return rows;
  }

  // Of a row's six parts, sending and receiving have one each, the slots three, and one stays empty.
  void paint_row(const Row& row, double top, double height) {
    const double part = height / 6;
    const double slot_height = 3 * part / static_cast<double>(std::max<std::size_t>(row.slots.size(), 1));
    paint_lane(row.sending, top, part);
    for (std::size_t slot = 0; slot < row.slots.size(); ++slot) {
      paint_lane(row.slots[slot], top + part + slot_height * static_cast<double>(slot), slot_height);
    }
    paint_lane(row.receiving, top + 4 * part, part);
  }

  void paint_lane(const Lane& lane, double top, double height) {
    constexpr double kGap = 0.6;
    for (const Bar& bar : lane) {
      const double width = std::max(time_(bar.end) - time_(bar.start) - kGap, kGap);
      svg_.box({time_(bar.start), top}, {width, height}, bar.paint->colour, bar.tip);
    }
  }

  Svg& svg_;
  const GanttPanel& panel_;
  const Scale& time_;
};

}  // namespace

std::string draw_gantt(std::span<const GanttPanel> panels) {
  double longest = 0;
  std::size_t letters = 0;
  for (const GanttPanel& panel : panels) {
    longest = std::max(longest, panel.outcome.figures.makespan_s);
    for (const NodeModel& node : panel.nodes) letters = std::max(letters, node.self.name.size());
  }
  const double left = kMargin + kLetterWidth * static_cast<double>(letters);
  const Scale time{0, longest, left, left + kTimeWidth};
  Svg svg;
  Point key{left, kMargin};
  for (const Paint& paint : {kOwn, kBorrowed, kBackup, kWasted, kSending, kReceiving}) {
    key.x = svg.key(key, paint.colour, paint.meaning);
  }
  svg.line({key.x, key.y - 7}, {key.x, key.y + 7}, kInk, 1.5, true);
  svg.text({key.x + 8, key.y}, "bound");
  double top = 3 * kMargin;
  for (const GanttPanel& panel : panels) top = PanelPainter(svg, panel, time).paint(top);
  svg.text({left + kTimeWidth / 2, top - kMargin}, "seconds", Anchor::middle);
  return svg.finish({left + kTimeWidth + 2 * kMargin, top}, "What each node ran, sent and received");
}

}  // namespace gridfold::sim
